#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <deque>

#include "base/error.h"
#include "base/limits.h"
#include "base/units.h"
#include "format/filter/pruning.h"
#include "rows/arrow_status.h"
#include "rows/read/convert.h"
#include "rows/read/parquet/decode/row_group_reader.h"
#include "rows/read/parquet/footer_bounds.h"
#include "rows/read/parquet/parquet_fields.h"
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
    sources_ = fields.sources;
  }

  GroupCounts start(const Predicate& filter, FilePart part) override {
    const std::vector<const StoredField*> leaves = wanted_leaves(fields_);
    std::vector<std::unique_ptr<parquet::RowGroupMetaData>> wanted;
    GroupCounts counts;
    std::int64_t position = 0;
    for (int index = 0; index < footer_->num_row_groups(); ++index) {
      auto group = footer_->RowGroup(index);
      const std::int64_t rows = group->num_rows();
      if (rows < 0 || rows > limits::magnitude - position) fail_invalid("a row group claims {} rows", rows);
      if (part.holds(index, footer_->num_row_groups())) {
        ++counts.groups;
        const bool is_unwanted =
            part.unwanted != nullptr && part.unwanted->count_between(position, position + rows) == rows;
        if (rows > 0 && !is_unwanted && might_hold(*group, leaves, filter)) {
          groups_.push_back({index, position, position + rows});
          wanted.push_back(std::move(group));
        }
      }
      position += rows;
    }
    choose_readers(wanted);
    for (std::size_t i = 0; i < groups_.size(); ++i) groups_[i].batch_rows = batch_rows(*wanted[i]);
    if (!columns_.empty())
      open_arrow(wants_int96_in_nanoseconds(leaves) ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO);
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
      decoder_.reset();
    }
    return rows;
  }

  std::vector<RowGroupBounds> row_group_bounds() const override {
    std::vector<RowGroupBounds> groups;
    for (int index = 0; index < footer_->num_row_groups(); ++index) {
      const auto group = footer_->RowGroup(index);
      RowGroupBounds& bounds = groups.emplace_back(group->num_rows());
      for (const StoredField* leaf : wanted_leaves(fields_)) {
        if (leaf->id && leaf->wanted_as != nullptr)
          bounds.columns[*leaf->id] = range_of(*group->ColumnChunk(leaf->column), *leaf->wanted_as);
      }
    }
    return groups;
  }

 private:
  struct Group {
    int index;
    std::int64_t position;
    std::int64_t end;
    std::int64_t batch_rows = 1;
    bool is_announced = false;
  };

  /// Chooses the batch size from the decoded size of the rows, which dictionary or run-length encoding can
  /// make far larger than the stored size. Our decoders limit a batch by its strings themselves, unless those
  /// are in a list.
  std::int64_t batch_rows(const parquet::RowGroupMetaData& group) const {
    constexpr double value_bytes = 8;
    double row_bytes = 1;
    for (const int column : wanted_columns_) {
      const parquet::ColumnDescriptor& described = *footer_->schema()->Column(column);
      const double width = std::max<double>(value_bytes, described.type_length());
      if (described.max_repetition_level() == 0 && !std::ranges::binary_search(columns_, column)) {
        row_bytes += width;
        continue;
      }
      const auto chunk = group.ColumnChunk(column);
      const auto sizes = chunk->size_statistics();
      const std::int64_t strings = sizes ? sizes->unencoded_byte_array_data_bytes.value_or(0) : 0;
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
    announce_chunks(*input_, *footer_->RowGroup(group.index), wanted_columns_);
  }

  void choose_readers(std::span<const std::unique_ptr<parquet::RowGroupMetaData>> groups) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].is_wanted) continue;
      const DecodedField field{&fields_[i], &(*sources_)[i]};
      const bool is_decoded = is_decoded_.emplace_back(can_decode(field, *footer_, groups));
      if (is_decoded) decoded_fields_.push_back(field);
      for (const StoredField* leaf : wanted_leaves({&fields_[i], 1})) {
        wanted_columns_.push_back(leaf->column);
        if (!is_decoded) columns_.push_back(leaf->column);
      }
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

  Batch decode(const Group& group) {
    try {
      if (!decoder_) decoder_.emplace(*input_, file_, *footer_->RowGroup(group.index), decoded_fields_);
      return decoder_->read(std::min(group.end - group.position, group.batch_rows), batch_bytes);
    } catch (const parquet::ParquetException&) {
      throw_parquet_failure();
    }
  }

  Batch read_batch(const Group& group) {
    Batch decoded = decode(group);
    if (columns_.empty()) return decoded;
    const Batch others = read_with_arrow(group, decoded.rows);
    Batch batch{.rows = decoded.rows};
    std::size_t next_decoded = 0;
    std::size_t next_other = 0;
    for (const bool is_decoded : is_decoded_)
      batch.columns.push_back(is_decoded ? decoded.columns.at(next_decoded++)
                                         : others.columns.at(next_other++));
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
  std::shared_ptr<const std::vector<parquet::arrow::SchemaField>> sources_;
  std::deque<Group> groups_;

  std::vector<int> wanted_columns_;
  /// For each wanted field, whether our decoders read it.
  std::vector<bool> is_decoded_;
  std::vector<DecodedField> decoded_fields_;
  std::optional<RowGroupReader> decoder_;
  /// The columns of the other wanted fields, which Arrow reads.
  std::vector<int> columns_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

}  // namespace

std::unique_ptr<StoredFile> open_parquet(std::unique_ptr<io::InputFile> input) {
  return std::make_unique<ParquetFile>(std::move(input));
}

}  // namespace icekeel::rows
