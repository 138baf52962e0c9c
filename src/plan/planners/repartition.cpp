#include "plan/planners/repartition.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/units.h"
#include "format/unknown_partition.h"
#include "plan/planners/landing.h"
#include "plan/sql/dialect.h"

namespace icekeel::plan {
namespace {

using Partitions = std::vector<const analysis::PartitionStats*>;
using Reason = Repartition::Reason;

std::int64_t median(std::vector<std::int64_t> numbers) {
  const auto middle = numbers.begin() + (std::ssize(numbers) / 2);
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

PartitionField with_transform(PartitionField field, Transform transform) {
  field.transform = std::move(transform);
  field.type = result_type(field.transform, field.source_type);
  return field;
}

bool is_temporal(const Type& type) {
  return type.kind == TypeKind::date || type.is_timestamp();
}

bool can_bucket(const Type& type) {
  using enum TypeKind;
  constexpr std::array kinds = {int32, int64, decimal, string, uuid, fixed, binary};
  return std::ranges::contains(kinds, type.kind);
}

/// The next coarser transform whose values can be worked out from this one's; `always_null` drops the field.
Transform coarser(const PartitionField& field, std::size_t distinct_values) {
  using enum TransformKind;
  const Transform& transform = field.transform;
  if (field.source_dropped) return {.kind = always_null};
  if (transform.kind == hour) return {.kind = day};
  if (transform.kind == day) return {.kind = month};
  if (transform.kind == month) return {.kind = year};
  if (transform.kind == identity && is_temporal(field.source_type)) {
    return {.kind = field.source_type.kind == TypeKind::date ? month : day};
  }
  if (transform.kind == identity && can_bucket(field.source_type) && distinct_values >= 8) {
    return {bucket, static_cast<int>(std::bit_floor(std::min<std::size_t>(distinct_values / 2, 1024)))};
  }
  for (int divisor = 2; transform.kind == bucket && divisor < std::min(transform.parameter, 100); ++divisor) {
    if (transform.parameter % divisor == 0) return {bucket, transform.parameter / divisor};
  }
  return {.kind = always_null};
}

using BytesByKey = std::unordered_map<PartitionKey, std::int64_t>;

std::vector<std::size_t> count_distinct_values(const BytesByKey& partitions, std::size_t fields) {
  std::vector<std::unordered_set<PartitionKey>> seen(fields);
  for (const auto& [key, bytes] : partitions) {
    for (const auto& [field, value] : std::views::enumerate(decode_key(key))) {
      PartitionKey one;
      append_to_key(one, value);
      seen[field].insert(std::move(one));
    }
  }
  return {std::from_range, seen | std::views::transform([](const auto& values) { return values.size(); })};
}

/// Coarsens the field with most values, a step at a time, until the typical partition can fill a file.
void merge_partitions(const analysis::TableAnalysis& analysis, const Partitions& current, Repartition& plan) {
  std::vector<PartitionField>& fields = plan.spec.fields;
  BytesByKey partitions;
  for (const analysis::PartitionStats* partition : current)
    partitions[partition->key] = partition->data.bytes;
  do {
    const auto distinct = count_distinct_values(partitions, fields.size());
    const auto widest = static_cast<std::size_t>(std::ranges::max_element(distinct) - distinct.begin());
    const Transform transform = coarser(fields[widest], distinct[widest]);
    BytesByKey merged;
    for (const auto& [key, bytes] : partitions) {
      std::vector<Value> values = decode_key(key);
      values[widest] = coarsen(fields[widest], transform, values[widest]);
      PartitionKey new_key;
      for (const Value& value : values) append_to_key(new_key, value);
      merged[new_key] += bytes;
    }
    fields[widest] = with_transform(fields[widest], transform);
    partitions = std::move(merged);
    plan.partitions_after = std::ssize(partitions);
    plan.median_bytes_after = median({std::from_range, std::views::values(partitions)});
  } while (plan.partitions_after >= std::max<std::int64_t>(analysis.thresholds.many_partitions, 2) &&
           plan.median_bytes_after < analysis.thresholds.too_small_bytes());

  for (const auto& [from, to] : std::views::zip(analysis.metadata().default_spec().fields, fields)) {
    if (from.transform == to.transform) continue;
    plan.changes.push_back(
        {from, to.transform.kind == TransformKind::always_null ? std::nullopt : std::optional(to)});
  }
}

/// Finds a column that is not partitioned on yet, and whose type `fits`. Identifier columns, and columns
/// named like keys, are preferred.
std::optional<PartitionField> free_column(const analysis::TableAnalysis& analysis,
                                          bool (*fits)(const Type&)) {
  const Schema& schema = analysis.metadata().current_schema();
  std::vector<Column> columns = all_columns(schema);
  std::erase_if(columns, [&](const Column& column) {
    const auto uses = [&](const PartitionField& field) {
      return field.transform.kind != TransformKind::always_null &&
             field.source_ids.front() == column.field->id;
    };
    return column.repeated || !fits(column.field->type) ||
           std::ranges::any_of(analysis.metadata().default_spec().fields, uses);
  });
  const auto best = std::ranges::min_element(columns, {}, [&](const Column& column) {
    const std::string& name = column.field->name;
    return std::pair(!std::ranges::contains(schema.identifier_field_ids, column.field->id),
                     name != "id" && !name.ends_with("_id"));
  });
  if (best == columns.end()) return std::nullopt;
  return PartitionField{.name = best->name(),
                        .source_ids = {best->field->id},
                        .source_path = best->path,
                        .source_type = best->field->type,
                        .source_dropped = false};
}

std::optional<Transform> finer(const PartitionField& field, int buckets) {
  using enum TransformKind;
  if (field.source_dropped) return std::nullopt;
  if (field.transform.kind == year) return Transform{.kind = month};
  if (field.transform.kind == month) return Transform{.kind = day};
  if (field.transform.kind == day && field.source_type.is_timestamp()) return Transform{.kind = hour};
  if (field.transform.kind == bucket && field.transform.parameter <= 1024) {
    return Transform{bucket, field.transform.parameter * buckets};
  }
  return std::nullopt;
}

/// A time transform suits most queries best, so it is tried first; but only bucketing evens out a hot value.
bool split_partitions(const analysis::TableAnalysis& analysis, std::int64_t ways, Repartition& plan) {
  const int buckets =
      static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(ways, 2, 1024))));
  if (plan.reason == Reason::too_coarse) {
    for (PartitionField& field : plan.spec.fields) {
      if (const auto transform = finer(field, buckets)) {
        plan.changes.push_back({field, with_transform(field, *transform)});
        field = *plan.changes.back().to;
        return true;
      }
    }
  }
  const bool has_time =
      std::ranges::any_of(plan.spec.fields, [](const auto& field) { return is_temporal(field.source_type); });
  const auto time =
      plan.reason == Reason::too_coarse && !has_time ? free_column(analysis, is_temporal) : std::nullopt;
  const auto column = time ? time : free_column(analysis, can_bucket);
  if (!column) return false;
  plan.spec.fields.push_back(with_transform(
      *column, time ? Transform{.kind = TransformKind::day} : Transform{TransformKind::bucket, buckets}));
  plan.changes.push_back({.to = plan.spec.fields.back()});
  return true;
}

}  // namespace

Skew measure_skew(const Partitions& partitions) {
  std::int64_t rows = 0;
  for (const analysis::PartitionStats* partition : partitions) rows += partition->data.records;
  if (rows == 0) return {};
  const double mean = *ratio(rows, std::ssize(partitions));
  double squares = 0;
  for (const analysis::PartitionStats* partition : partitions)
    squares += std::pow(static_cast<double>(partition->data.records) - mean, 2);
  const analysis::PartitionStats* hottest =
      *std::ranges::max_element(partitions, {}, [](const auto* p) { return p->data.records; });
  return {std::sqrt(squares / static_cast<double>(partitions.size())) / mean,
          ratio(hottest->data.records, rows), hottest};
}

std::optional<Repartition> plan_repartition(const analysis::TableAnalysis& analysis) {
  const PartitionSpec& spec = analysis.metadata().default_spec();
  const policy::Thresholds& limits = analysis.thresholds;
  Partitions partitions;
  std::vector<std::int64_t> sizes;
  for (const analysis::PartitionStats& partition : analysis.stats.partitions) {
    if (partition.spec_id != spec.id || partition.data.files == 0) continue;
    if (has_unknown_value(partition.key)) return std::nullopt;
    partitions.push_back(&partition);
    sizes.push_back(partition.data.bytes);
  }
  if (partitions.empty() || spec.has_unknown_transform()) return std::nullopt;
  Repartition plan{.spec = spec,
                   .partitions = std::ssize(partitions),
                   .median_bytes = median(sizes),
                   .largest_bytes = std::ranges::max(sizes)};

  if (plan.partitions >= std::max<std::int64_t>(limits.many_partitions, 2) &&
      plan.median_bytes < limits.too_small_bytes()) {
    plan.reason = Reason::too_fine;
    merge_partitions(analysis, partitions, plan);
    return plan;
  }
  if (const std::int64_t files = plan.median_bytes / limits.target_file_bytes;
      files >= limits.large_partition_files) {
    plan.reason = Reason::too_coarse;
    // Aim well below the threshold, so that the table has room to grow.
    return split_partitions(analysis, 4 * files / limits.large_partition_files, plan) ? std::optional(plan)
                                                                                      : std::nullopt;
  }
  // Skew is harmless if one task can read the largest partition.
  const Skew skew = analysis.stats.data_files_without_row_count > 0 ? Skew{} : measure_skew(partitions);
  if (skew.variation >= limits.skew && plan.largest_bytes > limits.split_bytes) {
    plan.reason = Reason::skewed;
    plan.skew_cv = *skew.variation;
    plan.hot_share = *skew.hot_share;
    plan.hottest = partition_label(spec, skew.hottest->key);
    const std::int64_t ways = plan.largest_bytes / std::max(plan.median_bytes, limits.split_bytes);
    return split_partitions(analysis, std::min<std::int64_t>(ways, 16), plan) ? std::optional(plan)
                                                                              : std::nullopt;
  }
  return std::nullopt;
}

std::string partition_term(const PartitionField& field) {
  if (field.source_dropped) return sql_name(Dialect::spark, field.name);
  return describe(field.transform, sql_column(Dialect::spark, field.source_path));
}

}  // namespace icekeel::plan
