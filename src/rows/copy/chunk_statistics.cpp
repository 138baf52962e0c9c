// A manifest's statistics, for rows that are never decoded.

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <map>

#include "rows/copy/parquet_source.h"
#include "rows/read/parquet/footer_bounds.h"
#include "rows/write/column_metrics.h"

namespace icekeel::rows {
namespace {

/// `nulls` is -1 where the footer does not say.
ColumnMetrics metrics_of(const parquet::ColumnChunkMetaData& chunk, const Type& type) {
  ColumnMetrics metrics{
      .size_bytes = chunk.total_compressed_size(), .values = chunk.num_values(), .nulls = -1};
  const auto statistics = chunk.statistics();
  if (!statistics) return metrics;
  if (statistics->HasNullCount()) metrics.nulls = statistics->null_count();
  auto bounds = type.kind > TypeKind::binary ? std::nullopt : footer_bounds(*statistics, type);
  if (!bounds) return metrics;
  auto& [low, high] = *bounds;
  // A zero in a footer may mean -0.0 or 0.0.
  metrics.widen(low == Value(0.0) ? Value(-0.0) : std::move(low),
                high == Value(0.0) ? Value(0.0) : std::move(high));
  return metrics;
}

std::map<int, ColumnMetrics> metrics_by_id(const parquet::RowGroupMetaData& group,
                                           const std::vector<int>& columns, const ParquetLayout& layout) {
  std::map<int, const Type*> types;
  for (const Column& column : all_columns(layout.schema)) types[column.field->id] = &column.field->type;
  std::map<int, ColumnMetrics> metrics;
  for (int i = 0; i < std::ssize(columns); ++i) {
    const int id = layout.columns->Column(i)->schema_node()->field_id();
    if (id >= 0) metrics[id] = metrics_of(*group.ColumnChunk(columns[i]), *types.at(id));
  }
  return metrics;
}

template <typename Statistic>
void forget(std::optional<ByColumn<Statistic>>& statistics, int id) {
  if (statistics) std::erase_if(*statistics, [&](const auto& entry) { return entry.first == id; });
}

using Counts = std::optional<ByColumn<std::int64_t>> FileDetails::*;
using Bounds = std::optional<ByColumn<std::string>> FileDetails::*;

void merge_counts(const std::vector<ContentFile>& parts, int id, Counts counts, FileDetails& merged) {
  std::int64_t sum = 0;
  for (const ContentFile& part : parts) {
    const std::int64_t* count = find_statistic(part.details.*counts, id);
    if (count == nullptr) return;
    sum += *count;
  }
  record_statistic(merged.*counts, id, sum);
}

bool has_only_nulls_and_nans(const ContentFile& part, int id) {
  const std::int64_t* nulls = find_statistic(part.details.null_value_counts, id);
  const std::int64_t* nans = find_statistic(part.details.nan_value_counts, id);
  return nulls != nullptr && *nulls + (nans != nullptr ? *nans : 0) == part.record_count;
}

void merge_bounds(const std::vector<ContentFile>& parts, const Field& field, Bounds bounds,
                  FileDetails& merged) {
  std::optional<Value> widest;
  for (const ContentFile& part : parts) {
    const std::string* bytes = find_statistic(part.details.*bounds, field.id);
    if (bytes == nullptr && has_only_nulls_and_nans(part, field.id)) continue;
    const auto value = bytes != nullptr ? decode_value(field.type, *bytes) : std::nullopt;
    if (!value) return;
    if (!widest || std::is_lt(compare(*value, *widest)) == (bounds == &FileDetails::lower_bounds))
      widest = value;
  }
  if (widest) record_statistic(merged.*bounds, field.id, encode_value(field.type, *widest));
}

}  // namespace

ContentFile ParquetSource::statistics(int row_group, const std::vector<int>& columns,
                                      const ParquetLayout& layout, const ContentFile& whole) const {
  ContentFile file{.record_count = rows(row_group)};
  const auto metrics = metrics_by_id(*footer_->RowGroup(row_group), columns, layout);
  for (const Column& column : all_columns(layout.schema)) {
    const int id = column.field->id;
    const auto found = metrics.find(id);
    if (found == metrics.end()) continue;
    record_metrics(column, found->second, layout.settings.metrics.of(id), file);
    if (found->second.nulls < 0) forget(file.details.null_value_counts, id);
    const std::int64_t* nans = find_statistic(whole.details.nan_value_counts, id);
    if (nans == nullptr || *nans != 0) forget(file.details.nan_value_counts, id);
  }
  return file;
}

bool ParquetSource::fits_partition(int row_group, const std::vector<int>& columns,
                                   const ParquetLayout& layout, const PartitionSpec& spec,
                                   const PartitionKey& partition) const {
  const auto metrics = metrics_by_id(*footer_->RowGroup(row_group), columns, layout);
  const std::vector<Value> values = decode_key(partition);
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    const auto found = metrics.find(field.source_ids.at(0));
    if (found == metrics.end()) continue;
    const ColumnMetrics& known = found->second;
    if (known.nulls > 0 && !is_null(values.at(i))) return false;
    if (is_null(known.least)) continue;
    // A truncated bound is not the value of any row, and decoding the rows then decides.
    for (const Value* bound : {&known.least, &known.greatest}) {
      if (apply_transform(field.transform, field.source_type, *bound) != values.at(i)) return false;
    }
  }
  return true;
}

ContentFile merge_statistics(const std::vector<ContentFile>& parts, const Schema& schema) {
  ContentFile merged;
  for (const ContentFile& part : parts) merged.record_count += part.record_count;
  for (const Column& column : all_columns(schema)) {
    for (const Counts counts : {&FileDetails::column_sizes, &FileDetails::value_counts,
                                &FileDetails::null_value_counts, &FileDetails::nan_value_counts}) {
      merge_counts(parts, column.field->id, counts, merged.details);
    }
    for (const Bounds bounds : {&FileDetails::lower_bounds, &FileDetails::upper_bounds}) {
      merge_bounds(parts, *column.field, bounds, merged.details);
    }
  }
  merged.has_bounds = merged.details.lower_bounds || merged.details.upper_bounds;
  return merged;
}

}  // namespace icekeel::rows
