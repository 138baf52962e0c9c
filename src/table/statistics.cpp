#include "table/statistics.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "format/history.h"
#include "format/statistics/puffin.h"

namespace icekeel::table {
namespace {

/// By field id: the deleted rows that the column's sketch may include.
std::map<int, std::int64_t> sketches_in(const StatisticsFile& file) {
  std::map<int, std::int64_t> sketches;
  const Json entry = parse_bounded_json(file.json);
  for (const Json& blob : list_or_empty(entry, "blob-metadata")) {
    const Json& fields = list_or_empty(blob, "fields");
    if (text_or_empty(blob, "type") != theta_blob_type || fields.size() != 1 ||
        !fields[0].is_number_integer())
      continue;
    const auto removed = parse_integer(text_or_empty(member_or_null(blob, "properties"), rows_removed_key));
    sketches[fields[0].get<int>()] = std::clamp<std::int64_t>(removed.value_or(0), 0, limits::magnitude);
  }
  return sketches;
}

void add_known(std::optional<std::int64_t>& sum, std::optional<std::int64_t> more) {
  sum = sum && more ? std::optional(std::min(*sum + *more, limits::magnitude)) : std::nullopt;
}

void count_commit(const Snapshot& snapshot, StatisticsState& state) {
  state.commits.push_back(&snapshot);
  // Writers leave out a count of zero, so only a summary without totals says nothing.
  const auto count = [&](std::string_view key) {
    return snapshot.summary.contains("total-records") ? snapshot.summary_count(key).value_or(0)
                                                      : snapshot.summary_count(key);
  };
  add_known(state.bytes_added, count("added-files-size"));
  if (snapshot.operation == Operation::append) return;
  for (const char* key : {"deleted-records", "added-position-deletes", "added-equality-deletes"})
    add_known(state.rows_removed, count(key));
}

/// Returns the sketches of the nearest ancestor that has any.
std::map<int, std::int64_t> walk_to_sketches(const TableMetadata& table, const Snapshot& head,
                                             StatisticsState& state) {
  std::map<std::int64_t, const StatisticsFile*> files;
  for (const StatisticsFile& file : table.statistics) files[file.snapshot_id] = &file;
  bool is_erased = false;
  for (const Snapshot* snapshot : ancestors(table, &head)) {
    const auto file = files.find(snapshot->id);
    if (auto sketches = file == files.end() ? std::map<int, std::int64_t>() : sketches_in(*file->second);
        !sketches.empty()) {
      state.are_sketches_current = snapshot == &head;
      if (!is_erased) state.extensible = file->second;
      return sketches;
    }
    is_erased = is_erased || snapshot->summary.contains(erased_summary_key);
    if (snapshot->operation != Operation::replace) count_commit(*snapshot, state);
  }
  return {};
}

}  // namespace

StatisticsState statistics_at(const TableMetadata& table, const Snapshot& snapshot) {
  StatisticsState state{
      .has_partition_statistics = !table.partition_statistics.empty() && has_partitions(table),
      .are_partitions_current =
          std::ranges::contains(table.partition_statistics, snapshot.id, &StatisticsFile::snapshot_id)};
  if (table.statistics.empty()) return state;
  std::map<int, std::int64_t> sketches = walk_to_sketches(table, snapshot, state);
  if (sketches.empty()) sketches = sketches_in(table.statistics.back());
  std::int64_t removed_before = 0;
  for (const Column& column : all_columns(table.current_schema())) {
    const auto sketch = sketches.find(column.field->id);
    if (sketch == sketches.end() || !can_sketch(column)) continue;
    state.field_ids.push_back(sketch->first);
    removed_before = std::max(removed_before, sketch->second);
  }
  add_known(state.rows_removed, removed_before);
  if (state.rows_removed != 0) {
    const std::int64_t stored = snapshot.summary_count("total-records").value_or(0);
    const auto share = state.rows_removed ? ratio(*state.rows_removed, stored) : std::nullopt;
    state.removed_share = share.value_or(std::numeric_limits<double>::infinity());
  }
  return state;
}

bool can_sketch(const Column& column) {
  const TypeKind kind = column.field->type.kind;
  return !column.repeated && kind != TypeKind::unknown && kind < TypeKind::variant;
}

bool has_partitions(const TableMetadata& table) {
  return !std::ranges::all_of(table.specs, &PartitionSpec::is_unpartitioned);
}

}  // namespace icekeel::table
