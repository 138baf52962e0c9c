#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <deque>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "format/filter/pruning.h"
#include "rows/arrow_status.h"
#include "rows/read/convert.h"
#include "rows/read/parquet/footer_bounds.h"
#include "rows/read/parquet/parquet_fields.h"
#include "rows/read/parquet/parquet_flat.h"
#include "rows/read/parquet/parquet_pages.h"
#include "rows/read/stored_file.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t batch_bytes = 8 * mib;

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
  explicit ParquetFile(std::shared_ptr<const io::InputFile> input)
      : input_(std::move(input)), file_(open_parquet_input(input_)), footer_(file_.reader->metadata()) {
    const ParquetFields& fields = fields_of(footer_);
    fields_ = fields.stored;
    types_ = fields.types;
  }

  GroupCounts start(const Predicate& filter, FilePart part) override {
    const std::vector<const StoredField*> leaves = wanted_leaves(fields_);
    choose_readers();
    if (!columns_.empty())
      open_arrow(wants_int96_in_nanoseconds(leaves) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO);

    GroupCounts counts;
    std::int64_t position = 0;
    for (int index = 0; index < footer_->num_row_groups(); ++index) {
      const auto group = footer_->RowGroup(index);
      const std::int64_t rows = group->num_rows();
      if (rows < 0 || rows > limits::magnitude - position) fail_invalid("a row group claims {} rows", rows);
      if (part.holds(index, footer_->num_row_groups())) {
        ++counts.groups;
        if (rows > 0 && might_hold(*group, leaves, filter)) {
          groups_.push_back({index, position, position + rows, batch_rows(*group)});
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
    // Prefetch the next row group while a small one is decoded.
    if (groups_.size() > 1 && group.end - group.position <= 8 * group.batch_rows) announce(groups_[1]);
    StoredRows rows{read_batch(group), group.position};
    group.position += rows.batch.rows;
    if (group.position > group.end)
      fail_invalid("row group {} holds more rows than its footer says", group.index);
    if (group.position == group.end) {
      groups_.pop_front();
      batches_.reset();
      flat_.reset();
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

  struct FlatField {
    std::size_t field;
    /// The index among the wanted fields.
    std::ptrdiff_t place;
  };

  /// Chooses the batch size from the decoded size of the rows, which dictionary or run-length encoding can
  /// make far larger than the stored size. Flat string columns limit a batch themselves.
  std::int64_t batch_rows(const parquet::RowGroupMetaData& group) const {
    constexpr double value_bytes = 8;
    double row_bytes = 1 + (value_bytes * static_cast<double>(flat_fields_.size()));
    for (const int column : columns_) {
      const auto chunk = group.ColumnChunk(column);
      const auto sizes = chunk->size_statistics();
      const std::int64_t strings = sizes ? sizes->unencoded_byte_array_data_bytes.value_or(0) : 0;
      const double width = std::max<double>(value_bytes, footer_->schema()->Column(column)->type_length());
      const double decoded =
          (width * static_cast<double>(chunk->num_values())) + static_cast<double>(strings);
      row_bytes += std::max({decoded, static_cast<double>(chunk->total_uncompressed_size()), 0.0}) /
                   static_cast<double>(group.num_rows());
    }
    return std::clamp<std::int64_t>(to_whole(static_cast<double>(batch_bytes) / row_bytes), 1,
                                    max_rows_per_batch);
  }

  void announce(Group& group) const {
    if (std::exchange(group.is_announced, true)) return;
    std::vector<int> columns = columns_;
    for (const FlatField& flat : flat_fields_) columns.push_back(fields_[flat.field].column);
    announce_chunks(*input_, *footer_->RowGroup(group.index), columns);
  }

  void choose_readers() {
    std::ptrdiff_t place = 0;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].is_wanted) continue;
      if (fields_[i].shape == StoredShape::primitive &&
          is_flat(*footer_->schema()->Column(fields_[i].column), *types_[i])) {
        flat_fields_.push_back({i, place});
      } else {
        for (const StoredField* leaf : wanted_leaves({&fields_[i], 1})) columns_.push_back(leaf->column);
      }
      ++place;
    }
  }

  /// INT96 is decoded straight to `int96_unit`, since nanoseconds in 64 bits end in 2262.
  void open_arrow(arrow::TimeUnit::type int96_unit) {
    parquet::ArrowReaderProperties properties(/*use_threads=*/false);
    properties.set_pre_buffer(false);
    properties.set_arrow_extensions_enabled(false);
    properties.set_coerce_int96_timestamp_unit(int96_unit);
    reader_ = checked(
        parquet::arrow::FileReader::Make(arrow::default_memory_pool(), another_reader(file_), properties));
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
                  "the file has INT96 columns for both nanosecond and microsecond timestamps",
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

  Batch read_flat(const Group& group) {
    try {
      if (!flat_) {
        flat_.emplace();
        for (const FlatField& flat : flat_fields_)
          flat_->add(open_column(file_, group.index, fields_[flat.field].column), types_[flat.field]);
      }
      return flat_->read(std::min(group.end - group.position, group.batch_rows), batch_bytes);
    } catch (const parquet::ParquetException&) {
      throw_parquet_failure();
    }
  }

  Batch read_batch(const Group& group) {
    Batch flat = read_flat(group);
    if (columns_.empty()) return flat;
    Batch batch = read_with_arrow(group, flat.rows);
    for (std::size_t i = 0; i < flat_fields_.size(); ++i)
      batch.columns.insert(batch.columns.begin() + flat_fields_[i].place, std::move(flat.columns[i]));
    return batch;
  }

  Batch read_with_arrow(const Group& group, std::int64_t rows) {
    reader_->set_batch_size(rows);
    if (!batches_) batches_ = checked(reader_->GetRecordBatchReader({group.index}, columns_));
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch || batch->num_rows() != rows)
      fail_invalid("row group {} holds fewer rows than its footer says", group.index);
    check(batch->Validate());
    return {batch->columns(), batch->num_rows()};
  }

  std::shared_ptr<const io::InputFile> input_;
  ParquetInput file_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  /// By field.
  std::vector<std::shared_ptr<arrow::DataType>> types_;
  std::deque<Group> groups_;

  std::vector<FlatField> flat_fields_;
  std::optional<FlatColumns> flat_;
  /// The other wanted columns, which Arrow reads.
  std::vector<int> columns_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

std::unique_ptr<StoredFile> open_parquet(std::unique_ptr<io::InputFile> input) {
  return std::make_unique<ParquetFile>(std::move(input));
}

}  // namespace icekeel::rows
