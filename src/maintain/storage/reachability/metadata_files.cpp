#include "maintain/storage/reachability/metadata_files.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/table_folder.h"
#include "format/json/metadata_writer.h"
#include "io/location.h"
#include "maintain/storage/requests.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {
namespace {

/// Most writers put the UUID near the start, which saves parsing thousands of large files.
bool starts_with_uuid(const io::Store& store, const std::string& location, const std::string& uuid) {
  std::string start(kib, '\0');
  start.resize(store.open(location)->read_at(0, start));
  std::erase(start, ' ');
  const auto at = start.find(fmt::format(R"("table-uuid":"{}")", uuid));
  return at != std::string::npos && start.rfind('{', at) == 0;
}

}  // namespace

Owner owner_of_metadata(const table::Table& table, const std::string& location) {
  check_cancelled();
  const TableMetadata& ours = table.metadata;
  try {
    if (ours.uuid && starts_with_uuid(*table.store, location, *ours.uuid)) return Owner::this_table;
    const TableMetadata theirs = catalog::read_metadata_file(*table.store, location).metadata;
    const bool is_ours = theirs.uuid ? theirs.uuid == ours.uuid
                                     : io::comparable(theirs.location) == io::comparable(ours.location);
    return is_ours ? Owner::this_table : Owner::another_table;
  } catch (Error& error) {
    if (error.kind() == ErrorKind::invalid || error.kind() == ErrorKind::not_found) return Owner::unreadable;
    error.blame_file("metadata file", location);
    throw;
  }
}

std::vector<io::SizedFile> outdated_metadata_files(const table::Table& table) {
  const auto& log = table.metadata.metadata_log;
  const auto still_logged = static_cast<std::size_t>(max_logged_versions(table.metadata.properties) - 1);
  std::optional<std::int64_t> oldest = catalog::any_version(io::base_name(table.metadata_location));
  for (const MetadataLogEntry& entry : log | std::views::reverse | std::views::take(still_logged))
    oldest = std::min(oldest, catalog::any_version(io::base_name(entry.file)));
  // A writer that keeps no log gives no sign of how much history is wanted.
  if (!oldest || log.empty()) return {};

  const std::string folder = catalog::metadata_folder(table.metadata);
  std::vector<io::ObjectInfo> old = in_file("folder", folder, [&] { return table.store->list(folder); });
  std::erase_if(old, [&](const io::ObjectInfo& file) {
    return file.is_folder || catalog::any_version(file.name).value_or(*oldest) >= *oldest;
  });
  if (old.empty()) return {};
  std::set<std::string> waiting;
  for (const table::QuarantineRecord& record : table::read_records(table).records) {
    if (record.disposal != table::Disposal::wait || record.is_pending()) continue;
    for (const table::RecordedFile& file : record.files) {
      if (catalog::is_metadata_name(io::base_name(file.location)))
        waiting.emplace(io::base_name(file.location));
    }
  }
  std::erase_if(old, [&](const io::ObjectInfo& file) { return waiting.contains(file.name); });
  std::ranges::stable_sort(old, {},
                           [](const io::ObjectInfo& file) { return catalog::any_version(file.name); });
  std::vector<io::SizedFile> outdated;
  map_requests(
      *table.store, folder, old.size(),
      [&](std::size_t i) { return owner_of_metadata(table, io::child_of(folder, old[i].name)); },
      [&](std::size_t i, Owner owner) {
        if (owner == Owner::this_table)
          outdated.push_back({io::child_of(folder, old[i].name), old[i].size_bytes});
      });
  return outdated;
}

}  // namespace icekeel::maintain
