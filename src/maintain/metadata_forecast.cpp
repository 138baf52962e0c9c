#include "maintain/metadata_forecast.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "catalog/table_folder.h"
#include "io/location.h"
#include "maintain/storage/reachability/metadata_files.h"

namespace icekeel::maintain {
namespace {

/// The metadata files that will have dropped out of the metadata log after `commits` more commits.
table::Tally old_metadata_files(table::Table table, std::int64_t commits) {
  const auto version = catalog::any_version(io::base_name(table.metadata_location));
  if (!version) return {};
  for (std::int64_t i = 1; i <= commits; ++i) {
    table.metadata.metadata_log.push_back({.file = table.metadata_location});
    table.metadata_location = fmt::format("v{}.metadata.json", *version + i);
  }
  table::Tally files;
  for (const io::SizedFile& file : outdated_metadata_files(table)) files += {1, file.size_bytes};
  return files;
}

}  // namespace

void forecast_old_metadata(const table::Table& table, plan::Plan& plan, const Events& events) {
  const auto step = std::ranges::find_if(plan.steps, [&](const plan::Step& candidate) {
    return candidate.action == policy::Action::expire && candidate.table.text == table.name.text &&
           candidate.location == table.metadata.location;
  });
  if (step == plan.steps.end()) return;
  plan::Forecast& forecast = step->forecast;
  if (!forecast.snapshots || !forecast.objects_deleted || !forecast.bytes_freed) return;
  try {
    const table::Tally files = old_metadata_files(
        table, forecast.snapshots->before + forecast.snapshots->added - std::ssize(table.metadata.snapshots));
    if (files.files == 0) return;
    *forecast.objects_deleted += files.files;
    *forecast.bytes_freed += files.bytes;
    step->notes.push_back(
        fmt::format("The forecast includes {} ({}) that the metadata log no longer names. Other engines "
                    "leave such files.",
                    counted(files.files, "old metadata file"), format_bytes(files.bytes)));
  } catch (const Error& error) {
    events.trace(fmt::format("old metadata files are not forecast: {}", error.what()));
  }
}

}  // namespace icekeel::maintain
