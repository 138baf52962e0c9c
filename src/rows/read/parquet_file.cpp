#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/statistics.h>

#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "format/filter/pruning.h"
#include "format/limits.h"
#include "rows/arrow_status.h"
#include "rows/read/convert.h"
#include "rows/read/footer_bounds.h"
#include "rows/read/parquet_bytes.h"
#include "rows/read/parquet_input.h"
#include "rows/read/stored_file.h"
#include "rows/values.h"

namespace icekeel {
namespace {

constexpr std::int64_t batch_bytes = 8 * mib;

std::optional<int> id_of(const arrow::Field& field) {
  const auto& notes = field.metadata();
  const int note = notes ? notes->FindKey("PARQUET:field_id") : -1;
  if (note < 0) return std::nullopt;
  return parse_integer(notes->value(note)).transform([](std::int64_t id) { return static_cast<int>(id); });
}

StoredField describe_field(const parquet::arrow::SchemaField& source, int depth) {
  if (depth > limits::nesting_depth)
    fail_invalid("its columns are nested over {} deep", limits::nesting_depth);
  StoredField field{.name = source.field->name(), .id = id_of(*source.field), .column = source.column_index};
  if (source.is_leaf()) return field;
  const arrow::Type::type kind = source.field->type()->id();
  field.shape = kind == arrow::Type::MAP    ? StoredShape::map
                : kind == arrow::Type::LIST ? StoredShape::list
                                            : StoredShape::structure;
  for (const auto& child : (kind == arrow::Type::MAP ? source.children.at(0) : source).children) {
    field.children.push_back(describe_field(child, depth + 1));
  }
  return field;
}

ValueRange range_of(const parquet::ColumnChunkMetaData& chunk, const Type& type) {
  ValueRange range;
  // Null too for a writer whose statistics are known to be wrong.
  const auto statistics = chunk.statistics();
  if (!statistics) return range;
  if (statistics->HasNullCount()) {
    range.may_have_null = statistics->null_count() != 0;
    range.may_have_values = range.may_have_nan = statistics->null_count() != chunk.num_values();
  }
  if (auto bounds = footer_bounds(*statistics, type)) std::tie(range.lower, range.upper) = *std::move(bounds);
  return range;
}

class ParquetFile final : public StoredFile {
 public:
  explicit ParquetFile(std::shared_ptr<const InputFile> input) : input_(std::move(input)) {
    open(arrow::TimeUnit::MICRO);
    for (const auto& field : reader_->manifest().schema_fields) fields_.push_back(describe_field(field, 1));
  }

  GroupCounts start(const Predicate& filter, FilePart part) override {
    const std::vector<const StoredField*> leaves = wanted_leaves(fields_);
    choose_readers();
    if (wants_int96_in_nanoseconds(leaves)) open(arrow::TimeUnit::NANO);

    GroupCounts counts;
    std::int64_t position = 0;
    for (int index = 0; index < footer_->num_row_groups(); ++index) {
      const auto group = footer_->RowGroup(index);
      const std::int64_t rows = group->num_rows();
      if (rows < 0 || rows > limits::magnitude - position) fail_invalid("a row group claims {} rows", rows);
      if (part.holds(index, footer_->num_row_groups())) {
        ++counts.groups;
        if (rows > 0 && might_hold(*group, leaves, filter)) {
          const std::int64_t row_bytes = std::max<std::int64_t>(1, group->total_byte_size() / rows);
          groups_.push_back({index, position, position + rows,
                             std::clamp<std::int64_t>(batch_bytes / row_bytes, 1, most_rows_per_batch)});
        }
      }
      position += rows;
    }
    row_count_ = position;
    counts.read = std::ssize(groups_);
    return counts;
  }

  std::optional<StoredRows> next() override {
    if (groups_.empty()) return std::nullopt;
    Group& group = groups_.front();
    announce(group);
    // The next is fetched while a small one is decoded.
    if (groups_.size() > 1 && group.end - group.position <= 8 * group.batch_rows) announce(groups_[1]);
    StoredRows rows{read_batch(group), group.position};
    group.position += rows.batch.rows;
    if (group.position > group.end)
      fail_invalid("row group {} holds more rows than its footer says", group.index);
    if (group.position == group.end) {
      groups_.pop_front();
      batches_.reset();
      for (BytesColumn& column : bytes_columns_) column.reader.reset();
    }
    return rows;
  }

 private:
  struct Group {
    int index;
    std::int64_t position;
    std::int64_t end;
    std::int64_t batch_rows;
    bool is_announced = false;
  };

  struct BytesColumn {
    int column;
    /// Among the wanted fields.
    std::ptrdiff_t place;
    std::shared_ptr<arrow::DataType> type;
    std::shared_ptr<parquet::ColumnReader> reader;
  };

  void announce(Group& group) const {
    if (std::exchange(group.is_announced, true)) return;
    std::vector<int> columns = columns_;
    for (const BytesColumn& column : bytes_columns_) columns.push_back(column.column);
    announce_chunks(*input_, *footer_->RowGroup(group.index), columns);
  }

  void choose_readers() {
    std::ptrdiff_t place = 0;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].is_wanted) continue;
      const auto& type = reader_->manifest().schema_fields[i].field->type();
      if (arrow::is_binary_like(type->id())) {
        bytes_columns_.push_back({fields_[i].column, place, type});
      } else {
        for (const StoredField* leaf : wanted_leaves({&fields_[i], 1})) columns_.push_back(leaf->column);
      }
      ++place;
    }
  }

  /// INT96 is decoded straight to `int96_unit`, since nanoseconds in 64 bits end in 2262.
  void open(arrow::TimeUnit::type int96_unit) {
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(false);
    properties.set_coerce_int96_timestamp_unit(int96_unit);
    reader_ = checked(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                       open_parquet_reader(input_), properties));
    footer_ = reader_->parquet_reader()->metadata();
  }

  bool wants_int96_in_nanoseconds(const std::vector<const StoredField*>& leaves) const {
    bool nanoseconds = false;
    bool microseconds = false;
    for (const StoredField* leaf : leaves) {
      if (footer_->schema()->Column(leaf->column)->physical_type() != parquet::Type::INT96) continue;
      if (leaf->wanted_as == nullptr || !leaf->wanted_as->is_timestamp()) continue;
      (leaf->wanted_as->ticks_per_second() > 1'000'000 ? nanoseconds : microseconds) = true;
    }
    if (nanoseconds && microseconds) {
      throw Error(ErrorKind::unsupported,
                  "it has INT96 columns for both nanosecond and microsecond timestamps",
                  "Read the two kinds of column in separate scans.");
    }
    return nanoseconds;
  }

  static bool might_hold(const parquet::RowGroupMetaData& group,
                         const std::vector<const StoredField*>& leaves, const Predicate& filter) {
    return might_match(filter, [&](const Predicate& test) {
      const auto leaf = std::ranges::find_if(leaves, [&](const StoredField* candidate) {
        return candidate->id == test.field_id && candidate->wanted_as != nullptr;
      });
      return leaf == leaves.end() ? ValueRange{} : range_of(*group.ColumnChunk((*leaf)->column), test.type);
    });
  }

  Batch read_batch(const Group& group) {
    Batch batch = read_with_arrow(group);
    for (BytesColumn& column : bytes_columns_) {
      if (!column.reader)
        column.reader = reader_->parquet_reader()->RowGroup(group.index)->Column(column.column);
      batch.columns.insert(batch.columns.begin() + column.place,
                           read_byte_arrays(*column.reader, column.type, batch.rows));
    }
    return batch;
  }

  Batch read_with_arrow(const Group& group) {
    if (columns_.empty()) return {.rows = std::min(group.end - group.position, group.batch_rows)};
    if (!batches_) {
      reader_->set_batch_size(group.batch_rows);
      batches_ = checked(reader_->GetRecordBatchReader({group.index}, columns_));
    }
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch) fail_invalid("row group {} holds fewer rows than its footer says", group.index);
    check(batch->Validate());
    return {batch->columns(), batch->num_rows()};
  }

  std::shared_ptr<const InputFile> input_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  /// Those that Arrow reads, and those that we do.
  std::vector<int> columns_;
  std::vector<BytesColumn> bytes_columns_;
  std::deque<Group> groups_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

std::unique_ptr<StoredFile> open_parquet(std::unique_ptr<InputFile> input) {
  return std::make_unique<ParquetFile>(std::move(input));
}

}  // namespace icekeel
