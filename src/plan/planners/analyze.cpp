#include "plan/planners/analyze.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace icekeel::plan {
namespace {

std::vector<int> columns_to_sketch(const Schema& schema, std::span<const std::string> names) {
  std::set<int> ids;
  for (const std::string& name : names) {
    const Column column = with_context("--columns", [&] { return resolve_dotted_column(schema, name); });
    if (!table::can_sketch(column)) {
      throw Error(ErrorKind::usage,
                  fmt::format("--columns: the distinct values of '{}' cannot be counted", name),
                  "Name primitive columns, outside lists and maps.");
    }
    ids.insert(column.field->id);
  }
  for (const Field& field : schema.fields) {
    if (names.empty() && table::can_sketch({&field})) ids.insert(field.id);
  }
  return {std::from_range, ids};
}

}  // namespace

std::optional<StatisticsRenewal> plan_statistics(const analysis::TableAnalysis& analysis) {
  const TableMetadata& metadata = analysis.metadata();
  const auto& asked = analysis.limits.analyzed_columns;
  if (analysis.snapshot() == nullptr) return std::nullopt;
  const table::StatisticsState state = table::statistics_at(metadata, *analysis.snapshot());
  StatisticsRenewal renewal{
      {.field_ids = asked ? columns_to_sketch(metadata.current_schema(), *asked) : state.field_ids,
       .has_partitions = !state.are_partitions_current &&
                         (asked ? table::has_partitions(metadata) : state.has_partition_statistics),
       .max_removed_share = asked ? 0 : analysis.thresholds.stale_statistics_share}};
  table::StatisticsRequest& request = renewal.request;
  const bool extends = state.extensible != nullptr && state.removed_share <= request.max_removed_share &&
                       std::ranges::all_of(request.field_ids, [&](int id) {
                         return std::ranges::contains(state.field_ids, id);
                       });
  if (extends && state.are_sketches_current) request.field_ids.clear();

  std::vector<std::string> parts;
  for (const int id : request.field_ids)
    renewal.columns.push_back(find_column(metadata.current_schema(), id)->name());
  if (!request.field_ids.empty()) {
    const std::int64_t all_bytes = analysis.stats.data.bytes;
    renewal.bytes_read = extends ? std::min(state.bytes_added.value_or(all_bytes), all_bytes) : all_bytes;
    parts.push_back(fmt::format(
        "the distinct values of {}, from {}", counted(std::ssize(request.field_ids), "column"),
        extends ? "the files of " + counted(std::ssize(state.commits), "new commit") : "every row"));
  }
  if (request.has_partitions) parts.emplace_back("the files and rows of each partition");
  if (parts.empty()) return std::nullopt;
  renewal.summary = fmt::format("Count {}.", join(parts, "; and "));
  return renewal;
}

}  // namespace icekeel::plan
