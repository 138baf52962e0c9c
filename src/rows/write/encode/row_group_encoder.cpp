#include "rows/write/encode/row_group_encoder.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "rows/write/encode/parquet_schema.h"
#include "rows/write/encode/variant_shredding.h"

namespace icekeel::rows {
namespace {

/// Sizes are checked between slices. The first slice is short, since the width of the rows is not yet known.
constexpr std::int64_t shortest_slice_rows = 100;
constexpr std::int64_t max_slice_rows = 32'768;
/// Threads are started for each slice that is encoded in parallel, so shorter slices are not worth it.
constexpr std::int64_t shortest_shared_rows = 4096;
constexpr std::int64_t max_shared_rows = 65'536;
constexpr std::size_t dictionary_sample_rows = 4096;

/// The Iceberg field of a Parquet column. The columns of a variant share the variant's.
int field_id_of(const parquet::ColumnDescriptor& column) {
  const parquet::schema::Node* node = column.schema_node().get();
  while (node->field_id() < 0 && node->parent() != nullptr) node = node->parent();
  return node->field_id();
}

/// The most values that a filter of `max_bytes` can hold, unless the column is known to have fewer.
pages::BloomFilterSize bloom_filter_size(const ParquetColumnSettings& column, std::int64_t max_bytes) {
  const double rate = column.bloom_false_positive_rate;
  const std::int64_t most = std::max<std::int64_t>(
      1, to_whole(-static_cast<double>(max_bytes) * std::log1p(-std::pow(rate, 1.0 / 8))));
  return {std::min(column.bloom_distinct_values.value_or(most), most), rate};
}

pages::ChunkSettings chunk_settings(const ParquetSettings& file, int field_id) {
  const auto found = file.columns_by_field_id.find(field_id);
  const ParquetColumnSettings column =
      found == file.columns_by_field_id.end() ? ParquetColumnSettings() : found->second;
  return {.codec = arrow_codec(file.codec),
          .codec_level = file.codec_level,
          .page_bytes = file.page_bytes,
          .page_rows = file.page_rows,
          .dictionary_bytes = column.has_dictionary ? file.dictionary_bytes : 0,
          .has_v2_pages = file.has_v2_pages,
          .has_statistics = column.has_footer_statistics,
          .bloom_filter = column.has_bloom_filter
                              ? std::optional(bloom_filter_size(column, file.bloom_filter_bytes))
                              : std::nullopt};
}

/// The most distinct values for which a dictionary pays. More numbers do if they fit, and each is likely to
/// be repeated.
std::int64_t max_entries(const parquet::ColumnDescriptor& column, const pages::ChunkSettings& settings,
                         std::int64_t likely_rows) {
  constexpr std::int64_t usual = 100'000;
  constexpr std::int64_t rows_per_entry = 4;
  const bool is_number = column.physical_type() < parquet::Type::BYTE_ARRAY;
  return is_number ? std::max(usual, std::min(likely_rows / rows_per_entry,
                                              settings.dictionary_bytes /
                                                  parquet::GetTypeByteSize(column.physical_type())))
                   : usual;
}

}  // namespace

std::int64_t EncodedRowGroup::size_bytes() const {
  std::int64_t bytes = 0;
  for (const pages::Chunk& chunk : chunks) bytes += chunk.size_bytes;
  return bytes;
}

RowGroupEncoder::RowGroupEncoder(const Schema& schema, const ParquetSettings& settings, Consume consume,
                                 std::int64_t likely_rows)
    : schema_(schema),
      settings_(settings),
      consume_(std::move(consume)),
      likely_rows_(likely_rows),
      stored_schema_(with_shredded_variants(schema, settings.traits.variants)),
      columns_(std::make_shared<parquet::SchemaDescriptor>()) {
  columns_->Init(parquet_schema(stored_schema_, settings.escapes_names));
  metrics_.resize(columns_->num_columns());
}

/// The arrays that `visit` is given last as long as the result.
Batch RowGroupEncoder::visit_leaves(const Batch& batch, std::span<const std::int32_t> rows,
                                    const LeafVisitor& visit) const {
  if (settings_.traits.variants.empty()) {
    shred(schema_, batch, rows, visit);
    return {};
  }
  Batch stored = shred_variants(schema_, settings_.traits.variants, take(batch, rows));
  shred(stored_schema_, stored, every_row(stored), visit);
  return stored;
}

/// The first rows of each row group decide which columns get a dictionary, as they do in Java.
void RowGroupEncoder::expect(const Batch& batch, std::span<const std::int32_t> rows) {
  if (!leaves_.empty()) return;
  visit_leaves(batch, rows.first(std::min(rows.size(), dictionary_sample_rows)),
               [&](const Type& type, const arrow::Array& array, const Levels& levels) {
                 const parquet::ColumnDescriptor& column =
                     *columns_->Column(static_cast<int>(leaves_.size()));
                 pages::ChunkSettings settings = chunk_settings(settings_, field_id_of(column));
                 if (settings.dictionary_bytes > 0 &&
                     defeats_dictionary(array, levels, max_entries(column, settings, likely_rows_)))
                   settings.dictionary_bytes = 0;
                 leaves_.emplace_back(type, column, settings);
               });
}

void RowGroupEncoder::write_in_parallel(const Batch& batch, std::span<const std::int32_t> rows) {
  struct Leaf {
    int column;
    const arrow::Array* array;
    std::shared_ptr<const Levels> levels;
  };
  std::vector<Leaf> shared;
  const Batch alive =
      visit_leaves(batch, rows, [&](const Type&, const arrow::Array& array, const Levels& levels) {
        // Flat columns without nulls all have the same levels.
        const bool is_as_last = !shared.empty() && *shared.back().levels == levels;
        shared.push_back({static_cast<int>(shared.size()), &array,
                          is_as_last ? shared.back().levels : std::make_shared<const Levels>(levels)});
      });
  // The heaviest first, so that the threads finish together.
  std::ranges::stable_sort(shared, std::greater(),
                           [&](const Leaf& leaf) { return leaves_[leaf.column].estimated_bytes(); });
  const auto write = [&](std::size_t i) {
    const Leaf& leaf = shared[i];
    with_context(fmt::format("column '{}'", columns_->Column(leaf.column)->name()),
                 [&] { leaves_[leaf.column].write(*leaf.array, *leaf.levels); });
    return true;
  };
  settings_.workers->map_in_order(shared.size(), write, [](std::size_t, bool) {});
}

void RowGroupEncoder::write_slice(const Batch& batch, std::span<const std::int32_t> rows) {
  if (settings_.workers != nullptr && std::ssize(rows) >= shortest_shared_rows) {
    write_in_parallel(batch, rows);
  } else {
    auto leaf = leaves_.begin();
    visit_leaves(batch, rows, [&](const Type&, const arrow::Array& array, const Levels& levels) {
      (leaf++)->write(array, levels);
    });
  }
  group_rows_ += std::ssize(rows);
  estimated_bytes_ = 0;
  for (const LeafEncoder& leaf : leaves_) estimated_bytes_ += leaf.estimated_bytes();
}

/// Estimates from the open row group's rows only. Finished groups are compressed, and would give too high an
/// estimate.
std::int64_t RowGroupEncoder::fitting_rows() const {
  return to_whole(ratio(group_rows_, estimated_bytes_).value_or(static_cast<double>(group_rows_)) *
                  static_cast<double>(settings_.row_group_bytes - estimated_bytes_));
}

void RowGroupEncoder::write(const Batch& batch, std::span<const std::int32_t> rows) {
  const std::int64_t longest = settings_.workers != nullptr ? max_shared_rows : max_slice_rows;
  while (!rows.empty()) {
    const auto slice =
        rows.first(std::min(std::ssize(rows), std::clamp(fitting_rows(), shortest_slice_rows, longest)));
    expect(batch, rows);
    write_slice(batch, slice);
    rows = rows.subspan(slice.size());
    // End the row group a little short, rather than one slice too long.
    if (fitting_rows() < std::min(shortest_slice_rows, (group_rows_ / 10) + 1)) end_row_group();
  }
}

std::int64_t RowGroupEncoder::memory_bytes() const {
  std::int64_t bytes = 0;
  for (const LeafEncoder& leaf : leaves_) bytes += leaf.memory_bytes();
  return bytes;
}

void RowGroupEncoder::end_row_group() {
  if (group_rows_ == 0) return;
  EncodedRowGroup group{.rows = std::exchange(group_rows_, 0)};
  for (; !leaves_.empty(); leaves_.pop_front())
    group.chunks.push_back(leaves_.front().finish(metrics_[group.chunks.size()]));
  estimated_bytes_ = 0;
  measured_rows_ += group.rows;
  consume_(std::move(group));
}

ContentFile RowGroupEncoder::take_statistics() {
  std::map<int, ColumnMetrics> by_field_id;
  for (int i = 0; i < columns_->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *columns_->Column(i);
    ColumnMetrics metrics = std::exchange(metrics_[i], {});
    // The bounds of a variant's parts are not bounds of the variant.
    if (column.schema_node()->field_id() < 0) metrics.least = metrics.greatest = {};
    if (const auto [field, is_first] = by_field_id.try_emplace(field_id_of(column), metrics); !is_first)
      field->second.size_bytes += metrics.size_bytes;
  }
  ContentFile file{.format = "PARQUET", .record_count = std::exchange(measured_rows_, 0)};
  for (const Column& column : all_columns(schema_)) {
    const auto found = by_field_id.find(column.field->id);
    if (found != by_field_id.end())
      record_metrics(column, found->second, settings_.metrics.of(found->first), file);
  }
  return file;
}

}  // namespace icekeel::rows
