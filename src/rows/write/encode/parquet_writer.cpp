#include "rows/write/encode/parquet_writer.h"

#include <arrow/array/array_base.h>
#include <arrow/io/interfaces.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "rows/arrow_types.h"
#include "rows/write/encode/leaf_values.h"
#include "rows/write/encode/parquet_schema.h"
#include "rows/write/encode/variant_shredding.h"

namespace icekeel::rows {
namespace {

/// Sizes are checked between slices. The first slice is short, since the width of the rows is not yet known.
constexpr std::int64_t shortest_slice_rows = 100;
constexpr std::int64_t max_slice_rows = 4096;
/// Threads are started for each slice that is encoded in parallel, so shorter slices are not worth it.
constexpr std::int64_t shortest_shared_rows = 4096;
constexpr std::int64_t max_shared_rows = 65'536;
constexpr std::size_t dictionary_sample_rows = 4096;

/// Gathers the library's many small writes. A failure of the file passes through the library as an exception.
class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(std::unique_ptr<io::OutputFile> file) : file_(std::move(file)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t length) override {
    if (closed()) return arrow::Status::IOError("the file was abandoned");
    const std::string_view bytes(static_cast<const char*>(data), length);
    if (std::ssize(waiting_) + length > buffer_bytes) file_->append(std::exchange(waiting_, {}));
    if (length > buffer_bytes) {
      file_->append(bytes);
    } else {
      waiting_ += bytes;
    }
    position_ += length;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  bool closed() const override { return file_ == nullptr; }
  arrow::Status Close() override { return arrow::Status::OK(); }

  std::int64_t position() const { return position_; }
  void abandon() { file_.reset(); }
  void finish() {
    file_->append(waiting_);
    file_->close();
  }

 private:
  static constexpr std::int64_t buffer_bytes = 256 * kib;

  std::unique_ptr<io::OutputFile> file_;
  std::string waiting_;
  std::int64_t position_ = 0;
};

/// The Iceberg field of a Parquet column. The columns of a variant share the variant's.
int field_id_of(const parquet::ColumnDescriptor& column) {
  const parquet::schema::Node* node = column.schema_node().get();
  while (node->field_id() < 0 && node->parent() != nullptr) node = node->parent();
  return node->field_id();
}

void set_column(parquet::WriterProperties::Builder& builder, const parquet::ColumnDescriptor& column,
                const ParquetColumnSettings& settings, std::int64_t bloom_filter_bytes) {
  if (!settings.has_dictionary) builder.disable_dictionary(column.path());
  if (!settings.has_footer_statistics) builder.disable_statistics(column.path());
  if (!settings.has_bloom_filter || column.physical_type() == parquet::Type::BOOLEAN) return;
  // The library takes no limit in bytes, so we give it the most values that such a filter can hold.
  const double rate = settings.bloom_false_positive_rate;
  const double capacity = -static_cast<double>(bloom_filter_bytes) * std::log1p(-std::pow(rate, 1.0 / 8));
  const std::int64_t most = std::max<std::int64_t>(1, to_whole(capacity));
  builder.enable_bloom_filter(
      column.path(), {.ndv = std::min(settings.bloom_distinct_values.value_or(most), most), .fpp = rate});
}

void set_properties(parquet::WriterProperties::Builder& builder, const parquet::SchemaDescriptor& schema,
                    const ParquetSettings& settings) {
  builder.compression(arrow_codec(settings.codec))
      ->data_pagesize(settings.page_bytes)
      ->max_rows_per_page(settings.page_rows)
      ->dictionary_pagesize_limit(settings.dictionary_bytes)
      ->data_page_version(settings.has_v2_pages ? parquet::ParquetDataPageVersion::V2
                                                : parquet::ParquetDataPageVersion::V1)
      ->enable_write_page_index()
      ->enable_page_checksum();
  if (settings.codec_level) builder.compression_level(*settings.codec_level);
  for (int i = 0; i < schema.num_columns(); ++i) {
    const auto found = settings.columns_by_field_id.find(field_id_of(*schema.Column(i)));
    if (found != settings.columns_by_field_id.end())
      set_column(builder, *schema.Column(i), found->second, settings.bloom_filter_bytes);
  }
}

std::int64_t start_of(const parquet::RowGroupMetaData& group) {
  const auto first = group.ColumnChunk(0);
  return first->has_dictionary_page() ? first->dictionary_page_offset() : first->data_page_offset();
}

}  // namespace

void check_batch(const Schema& schema, const Batch& batch) {
  if (batch.columns.size() != schema.fields.size())
    fail_invalid("rows of {} columns cannot be written as {}", batch.columns.size(), schema.fields.size());
  if (!std::in_range<std::int32_t>(batch.rows)) fail_invalid("a batch of {} rows is too long", batch.rows);
  for (std::size_t i = 0; i < schema.fields.size(); ++i) {
    const Field& field = schema.fields[i];
    const arrow::Array& array = *batch.columns[i];
    if (array.length() != batch.rows || !array.type()->Equals(arrow_type(field.type))) {
      fail_invalid("column '{}' needs {} values of {}, and was given {} of {}", field.name, batch.rows,
                   to_string(field.type), array.length(), array.type()->ToString());
    }
  }
}

std::vector<std::int32_t> every_row(const Batch& batch) {
  std::vector<std::int32_t> rows(batch.rows);
  std::ranges::iota(rows, 0);
  return rows;
}

struct ParquetWriter::State {
  Schema schema;
  ParquetSettings settings;
  std::shared_ptr<Sink> sink;
  Schema stored_schema = with_shredded_variants(schema, settings.traits.variants);
  std::unique_ptr<parquet::ParquetFileWriter> file;
  /// Null between row groups.
  parquet::RowGroupWriter* group = nullptr;
  /// By Parquet column.
  std::vector<ColumnMetrics> metrics;
  std::int64_t rows = 0;
  /// The rows of the current row group.
  std::int64_t group_rows = 0;
  std::int64_t buffered_bytes = 0;
  /// The part of those that is in dictionaries.
  std::int64_t dictionary_bytes = 0;

  /// The properties that the library reads while writing, and a variant of them that leaves no room for a
  /// minimum or a maximum.
  std::shared_ptr<parquet::WriterProperties> properties;
  std::shared_ptr<parquet::WriterProperties> boundless;
  /// By Parquet column, in the row group under way.
  std::vector<bool> has_nan;

  /// Estimates from the current row group's rows only. Finished groups are compressed, and would give too
  /// high an estimate.
  std::int64_t fitting_rows() const {
    return to_whole(ratio(group_rows, buffered_bytes).value_or(static_cast<double>(group_rows)) *
                    static_cast<double>(settings.row_group_bytes - buffered_bytes));
  }

  /// The arrays that `visit` is given last as long as the result.
  Batch visit_leaves(const Batch& batch, std::span<const std::int32_t> chosen,
                     const LeafVisitor& visit) const {
    if (settings.traits.variants.empty()) {
      shred(schema, batch, chosen, visit);
      return {};
    }
    Batch stored = shred_variants(schema, settings.traits.variants, take(batch, chosen));
    shred(stored_schema, stored, every_row(stored), visit);
    return stored;
  }

  /// The library fills a dictionary to its limit even if no value repeats, and then keeps it. So the first
  /// rows of each row group decide which columns get one, as they do in Java.
  void start_row_group(const Batch& batch, std::span<const std::int32_t> first_rows) {
    parquet::WriterProperties::Builder builder;
    set_properties(builder, *file->schema(), settings);
    int column = 0;
    visit_leaves(batch, first_rows.first(std::min(first_rows.size(), dictionary_sample_rows)),
                 [&](const Type&, const arrow::Array& array, const Levels& levels) {
                   if (defeats_dictionary(array, levels))
                     builder.disable_dictionary(file->schema()->Column(column)->path());
                   ++column;
                 });
    *properties = *builder.build();
    boundless = builder.max_statistics_size(0)->build();
    group = file->AppendBufferedRowGroup();
    has_nan.assign(metrics.size(), false);
  }

  /// Calls `body` with a column's writer. The library's bounds ignore NaN and it records no NaN count, so
  /// readers such as PyIceberg would skip a chunk that holds a NaN. As in Java, such a chunk gets no bounds.
  /// The library has no per-chunk switch, so its properties are swapped during the call.
  template <typename Body>
  void with_column(int column, Body body) {
    if (has_nan[column]) std::swap(*properties, *boundless);
    body(*group->column(column));
    if (has_nan[column]) std::swap(*properties, *boundless);
  }

  void write_column(int column, const Type& type, const arrow::Array& array, const Levels& levels) {
    with_column(column, [&](parquet::ColumnWriter& writer) {
      write_leaf(type, array, levels, writer, metrics[column]);
    });
  }

  void write_slice(const Batch& batch, std::span<const std::int32_t> slice) {
    struct Leaf {
      int column;
      Type type;
      const arrow::Array* array;
      std::shared_ptr<const Levels> levels;
    };
    const bool shares = settings.workers != nullptr && std::ssize(slice) >= shortest_shared_rows;
    std::vector<Leaf> shared;
    int column = 0;
    const Batch alive =
        visit_leaves(batch, slice, [&](const Type& type, const arrow::Array& array, const Levels& levels) {
          if (holds_nan(array, levels)) has_nan[column] = true;
          // No other column may be written while the properties are exchanged.
          if (shares && !has_nan[column]) {
            // Flat columns without nulls all have the same levels.
            const bool is_as_last = !shared.empty() && *shared.back().levels == levels;
            shared.push_back({column, type, &array,
                              is_as_last ? shared.back().levels : std::make_shared<const Levels>(levels)});
          } else {
            write_column(column, type, array, levels);
          }
          ++column;
        });
    if (shared.empty()) return;
    // The heaviest first, so that the threads finish together.
    std::ranges::stable_sort(shared, std::greater(), [&](const Leaf& leaf) {
      return group->column(leaf.column)->total_compressed_bytes_written() +
             group->column(leaf.column)->total_compressed_bytes();
    });
    const auto write = [&](std::size_t i) {
      const Leaf& leaf = shared[i];
      with_context(fmt::format("column '{}'", file->schema()->Column(leaf.column)->name()),
                   [&] { write_column(leaf.column, leaf.type, *leaf.array, *leaf.levels); });
      return true;
    };
    settings.workers->map_in_order(shared.size(), write, [](std::size_t, bool) {});
  }
};

ParquetWriter::ParquetWriter(std::unique_ptr<io::OutputFile> file, const Schema& schema,
                             const ParquetSettings& settings)
    : state_(std::make_unique<State>(schema, settings, std::make_shared<Sink>(std::move(file)))) {
  const auto root = parquet_schema(state_->stored_schema, settings.escapes_names);
  parquet::SchemaDescriptor columns;
  columns.Init(root);
  const auto footer = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : settings.footer) footer->Append(key, value);
  parquet::WriterProperties::Builder builder;
  set_properties(builder, columns, settings);
  state_->properties = builder.build();
  state_->file = parquet::ParquetFileWriter::Open(state_->sink, root, state_->properties, footer);
  state_->metrics.resize(columns.num_columns());
}

ParquetWriter::~ParquetWriter() {
  state_->sink->abandon();  // Otherwise the library's destructor would write a footer.
}

void ParquetWriter::write(const Batch& batch) {
  check_batch(state_->schema, batch);
  write(batch, every_row(batch));
}

void ParquetWriter::write(const Batch& batch, std::span<const std::int32_t> rows) {
  State& state = *state_;
  while (!rows.empty()) {
    const std::int64_t longest = state.settings.workers != nullptr ? max_shared_rows : max_slice_rows;
    const auto slice = rows.first(
        std::min(std::ssize(rows), std::clamp(state.fitting_rows(), shortest_slice_rows, longest)));
    try {
      if (state.group == nullptr) state.start_row_group(batch, rows);
      state.write_slice(batch, slice);
    } catch (...) {
      state.sink->abandon();  // Its columns no longer have the same number of rows.
      throw;
    }
    state.rows += std::ssize(slice);
    state.group_rows += std::ssize(slice);
    rows = rows.subspan(slice.size());

    const auto plain = state.group->estimated_buffered_stats();
    state.buffered_bytes = state.group->total_compressed_bytes() +
                           state.group->total_compressed_bytes_written() + plain.value_bytes +
                           plain.dict_bytes;
    state.dictionary_bytes = plain.dict_bytes;
    // End the row group a little short, rather than one slice too long.
    if (state.fitting_rows() < std::min(shortest_slice_rows, (state.group_rows / 10) + 1)) end_row_group();
  }
}

void ParquetWriter::expect(const Batch& batch, std::span<const std::int32_t> rows) {
  if (state_->group == nullptr) state_->start_row_group(batch, rows);
}

std::int64_t ParquetWriter::rows() const {
  return state_->rows;
}

std::int64_t ParquetWriter::held_bytes() const {
  constexpr std::int64_t hash_table_bytes_per_byte = 4;
  return state_->buffered_bytes + (hash_table_bytes_per_byte * state_->dictionary_bytes);
}

std::int64_t ParquetWriter::estimated_bytes() const {
  return state_->sink->position() + state_->buffered_bytes;
}

void ParquetWriter::end_row_group() {
  if (state_->group == nullptr) return;
  for (int column = 0; column < std::ssize(state_->metrics); ++column)
    state_->with_column(column, [](parquet::ColumnWriter& writer) { writer.Close(); });
  std::exchange(state_->group, nullptr)->Close();
  state_->group_rows = state_->buffered_bytes = state_->dictionary_bytes = 0;
}

ContentFile ParquetWriter::finish() {
  State& state = *state_;
  end_row_group();
  state.file->Close();
  state.sink->finish();
  const auto footer = state.file->metadata();
  if (footer->num_rows() != state.rows)
    fail_invalid("{} rows were written, and the footer counts {}", state.rows, footer->num_rows());

  ContentFile file{.format = "PARQUET", .record_count = state.rows, .size_bytes = state.sink->position()};
  std::map<int, ColumnMetrics> by_field_id;
  for (int i = 0; i < footer->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer->schema()->Column(i);
    ColumnMetrics& metrics = state.metrics[i];
    // The bounds of a variant's parts are not bounds of the variant.
    if (column.schema_node()->field_id() < 0) metrics.least = metrics.greatest = {};
    by_field_id.try_emplace(field_id_of(column), std::move(metrics));
  }
  file.details.split_offsets.emplace();
  for (int g = 0; g < footer->num_row_groups(); ++g) {
    const auto group = footer->RowGroup(g);
    file.details.split_offsets->push_back(start_of(*group));
    for (int i = 0; i < group->num_columns(); ++i) {
      by_field_id[field_id_of(*footer->schema()->Column(i))].size_bytes +=
          group->ColumnChunk(i)->total_compressed_size();
    }
  }
  for (const Column& column : all_columns(state.schema)) {
    const auto found = by_field_id.find(column.field->id);
    if (found != by_field_id.end())
      record_metrics(column, found->second, state.settings.metrics.of(found->first), file);
  }
  return file;
}

}  // namespace icekeel::rows
