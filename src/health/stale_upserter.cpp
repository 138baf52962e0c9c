#include "health/stale_upserter.h"

#include <algorithm>
#include <ranges>

#include "base/units.h"

namespace icekeel {

std::optional<int> find_stale_upserter(const Survey& survey, const Events& events) {
  const TableMetadata& metadata = survey.metadata();
  auto equality =
      survey.census.delete_files | std::views::transform(&CensusDeleteFile::scope) |
      std::views::filter([](const DeleteScope& scope) { return scope.kind == DeleteKind::equality; });
  if (equality.empty()) return std::nullopt;
  const DeleteScope newest = std::ranges::max(equality, {}, &DeleteScope::sequence_number);
  const int spec_id = survey.census.partitions[newest.partition].spec_id;
  if (newest.unpartitioned || spec_id == metadata.default_spec_id) return std::nullopt;

  const auto commit =
      std::ranges::find(metadata.snapshots, newest.sequence_number, &Snapshot::sequence_number);
  if (commit == metadata.snapshots.end() || commit->timestamp_ms < survey.now_ms - day_ms)
    return std::nullopt;
  const auto earlier = std::ranges::find_last_if(
      metadata.metadata_log, [&](const auto& entry) { return entry.timestamp_ms < commit->timestamp_ms; });
  if (earlier.empty()) return std::nullopt;
  try {
    if (read_metadata_file(*survey.table.store, earlier.front().file).metadata.default_spec_id == spec_id)
      return std::nullopt;
  } catch (const Error& error) {
    events.trace(error.what());  // In doubt, the files stay where the writer's deletes reach them.
  }
  return spec_id;
}

}  // namespace icekeel
