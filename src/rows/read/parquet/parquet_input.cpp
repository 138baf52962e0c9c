#include "rows/read/parquet/parquet_input.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include "base/error.h"
#include "base/units.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {
namespace {

/// Up to this size, one request for the whole file costs less than one for each column.
constexpr std::int64_t small_file_bytes = 4 * mib;

class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(std::shared_ptr<const io::InputFile> input) : input_(std::move(input)) {}

  using arrow::io::RandomAccessFile::ReadAt;

  arrow::Result<std::int64_t> GetSize() override { return input_->size(); }

  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t length, void* into) override {
    try {
      return input_->read_at(offset, {static_cast<char*>(into), static_cast<std::size_t>(length)});
    } catch (const std::exception&) {
      return current_status();
    }
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(std::int64_t offset, std::int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(std::clamp<std::int64_t>(length, 0, input_->size())));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t read, ReadAt(offset, buffer->size(), buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, read);
  }

  // Parquet reads by offset only.
  arrow::Result<std::int64_t> Read(std::int64_t, void*) override { return unused(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t) override { return unused(); }
  arrow::Result<std::int64_t> Tell() const override { return unused(); }
  arrow::Status Seek(std::int64_t) override { return unused(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static arrow::Status unused() { return arrow::Status::NotImplemented("reading without an offset"); }

  std::shared_ptr<const io::InputFile> input_;
};

/// Arrow's writers record each column's in-memory layout in the footer. Without that metadata, a Parquet type
/// always reads as the same Arrow type.
void forget_arrow_schema(const parquet::FileMetaData& footer) {
  const auto notes = std::const_pointer_cast<arrow::KeyValueMetadata>(footer.key_value_metadata());
  while (notes && notes->Contains("ARROW:schema")) check(notes->Delete("ARROW:schema"));
}

parquet::ReaderProperties properties_for(const ParquetInput& file) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  if (!file.bytes) {
    properties.enable_buffered_stream();
    properties.set_buffer_size(256 * kib);
  }
  return properties;
}

}  // namespace

std::unique_ptr<parquet::ParquetFileReader> another_reader(const ParquetInput& file) {
  return parquet::ParquetFileReader::Open(file.source, properties_for(file), file.reader->metadata());
}

ParquetInput open_parquet_input(std::shared_ptr<const io::InputFile> input) {
  const std::int64_t size = input->size();
  ParquetInput file{.source = std::make_shared<ArrowInput>(std::move(input))};
  if (size <= small_file_bytes) {
    file.bytes = checked(file.source->ReadAt(0, size));
    file.source = std::make_shared<arrow::io::BufferReader>(file.bytes);
  }
  try {
    file.reader = parquet::ParquetFileReader::Open(file.source, properties_for(file));
    forget_arrow_schema(*file.reader->metadata());
    return file;
  } catch (const parquet::ParquetException&) {
    throw_parquet_failure();
  }
}

void throw_parquet_failure() {
  try {
    throw;
  } catch (const parquet::ParquetStatusException& failure) {
    throw_status(failure.status());
  } catch (const parquet::ParquetException& failure) {
    fail_invalid("{}", failure.what());
  }
}

io::ByteRange chunk_range(const parquet::ColumnChunkMetaData& chunk, std::int64_t file_bytes) {
  // Some writers record a dictionary's offset as zero.
  const bool has_dictionary = chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0;
  const std::int64_t start = has_dictionary
                                 ? std::min(chunk.data_page_offset(), chunk.dictionary_page_offset())
                                 : chunk.data_page_offset();
  const std::int64_t length = chunk.total_compressed_size();
  if (start < 0 || length < 0 || length > file_bytes - start)
    fail_invalid("a column chunk lies outside the file");
  return {start, length};
}

void announce_chunks(const io::InputFile& input, const parquet::RowGroupMetaData& group,
                     std::span<const int> columns) {
  if (input.size() <= small_file_bytes) return;
  std::vector<io::ByteRange> ranges;
  for (const int column : columns) ranges.push_back(chunk_range(*group.ColumnChunk(column), input.size()));
  input.will_read(ranges);
}

}  // namespace icekeel::rows
