#include "rows/read/parquet/parquet_pages.h"

#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "base/error.h"
#include "base/units.h"
#include "format/compression.h"
#include "rows/arrow_status.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t small_chunk_bytes = 256 * kib;

/// The library reads the headers and verifies the checksums, and takes the pages to be uncompressed.
class ZstdPages final : public parquet::PageReader {
 public:
  explicit ZstdPages(std::unique_ptr<parquet::PageReader> stored) : stored_(std::move(stored)) {}

  void set_max_page_header_size(std::uint32_t size) override { stored_->set_max_page_header_size(size); }

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = stored_->NextPage();
    if (!page) return nullptr;
    const std::string_view stored(*page->buffer());
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      const auto& old = static_cast<const parquet::DictionaryPage&>(*page);
      return std::make_shared<parquet::DictionaryPage>(inflate(stored, 0, std::nullopt), old.num_values(),
                                                       old.encoding());
    }
    if (page->type() == parquet::PageType::DATA_PAGE) {
      const auto& old = static_cast<const parquet::DataPageV1&>(*page);
      return std::make_shared<parquet::DataPageV1>(
          inflate(stored, 0, old.uncompressed_size()), old.num_values(), old.encoding(),
          old.definition_level_encoding(), old.repetition_level_encoding(), old.uncompressed_size());
    }
    const auto& old = static_cast<const parquet::DataPageV2&>(*page);
    if (!old.is_compressed()) return page;
    const std::int32_t definitions = old.definition_levels_byte_length();
    const std::int32_t repetitions = old.repetition_levels_byte_length();
    return std::make_shared<parquet::DataPageV2>(
        inflate(stored, std::int64_t{definitions} + repetitions, old.uncompressed_size()), old.num_values(),
        old.num_nulls(), old.num_rows(), old.encoding(), definitions, repetitions, old.uncompressed_size());
  }

 private:
  /// The first `plain_bytes` are not compressed.
  static std::shared_ptr<arrow::Buffer> inflate(std::string_view stored, std::int64_t plain_bytes,
                                                std::optional<std::int64_t> whole_bytes) {
    if (plain_bytes < 0 || plain_bytes > std::ssize(stored)) fail_invalid("a page's levels overrun it");
    thread_local Inflater inflater;
    const std::string_view inflated =
        whole_bytes == plain_bytes
            ? ""
            : inflater.inflate(Codec::zstd, stored.substr(plain_bytes), whole_bytes.value_or(INT32_MAX));
    const std::int64_t size = plain_bytes + std::ssize(inflated);
    if (size != whole_bytes.value_or(size)) fail_invalid("a page has not the size that its header says");
    std::shared_ptr<arrow::Buffer> page = checked(arrow::AllocateBuffer(size));
    stored.copy(page->mutable_data_as<char>(), plain_bytes);
    inflated.copy(page->mutable_data_as<char>() + plain_bytes, inflated.size());
    return page;
  }

  std::unique_ptr<parquet::PageReader> stored_;
};

}  // namespace

std::shared_ptr<parquet::ColumnReader> open_column(const ParquetInput& file, int row_group, int column) {
  const auto group = file.reader->RowGroup(row_group);
  const auto chunk = group->metadata()->ColumnChunk(column);
  const std::int64_t start = chunk_start(*chunk);
  const std::int64_t length = chunk->total_compressed_size();
  const bool is_held = file.bytes && start >= 0 && length >= 0 && length <= file.bytes->size() - start;
  if (!is_held || chunk->compression() != arrow::Compression::ZSTD || chunk->crypto_metadata() ||
      chunk->total_uncompressed_size() > small_chunk_bytes)
    return group->Column(column);
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  const parquet::ColumnDescriptor* const described = group->metadata()->schema()->Column(column);
  auto stored = parquet::PageReader::Open(
      std::make_shared<arrow::io::BufferReader>(arrow::SliceBuffer(file.bytes, start, length)),
      chunk->num_values(), arrow::Compression::UNCOMPRESSED, properties, *described);
  return parquet::ColumnReader::Make(described, std::make_unique<ZstdPages>(std::move(stored)));
}

}  // namespace icekeel::rows
