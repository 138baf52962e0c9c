#include "rows/copy/parquet_assembler.h"

#include <parquet/page_index.h>

#include "base/error.h"
#include "base/json/json.h"
#include "format/json/json_writers.h"
#include "pages/read/page_stream.h"
#include "rows/read/stored_file.h"
#include "rows/write/encode/parquet_schema.h"

namespace icekeel::rows {
namespace {

/// Describes what a chunk really holds, whatever its footer says. It reads the headers and verifies the
/// checksums, but decompresses nothing.
void walk_pages(pages::Chunk& chunk) {
  pages::PageStream stream(chunk.bytes.front());
  std::int64_t slots = 0;
  for (std::int64_t start = 0; const auto page = stream.next();
       start = chunk.size_bytes - stream.bytes_left()) {
    const auto size = static_cast<std::int32_t>(chunk.size_bytes - stream.bytes_left() - start);
    const auto encoding = static_cast<parquet::Encoding::type>(
        std::clamp<int>(std::to_underlying(page->header.encoding), 0, parquet::Encoding::UNDEFINED));
    if (encoding == parquet::Encoding::UNDEFINED) fail_invalid("a page has an unknown encoding");
    if (page->header.type == pages::PageType::dictionary) {
      if (start != 0) fail_invalid("the chunk's dictionary is not its first page");
      ++chunk.dictionary_encodings[encoding];
      chunk.dictionary_bytes = size;
    } else if (page->header.type == pages::PageType::data || page->header.type == pages::PageType::data_v2) {
      ++chunk.data_encodings[encoding];
      slots += page->header.values;
      chunk.offset_index.push_back({.offset = start, .size_bytes = size});
    } else {
      fail_invalid("a page is of an unknown type");
    }
  }
  if (slots != chunk.slots || chunk.offset_index.empty())
    fail_invalid("the pages do not add up to the chunk");
  for (const auto encoding : {parquet::Encoding::PLAIN_DICTIONARY, parquet::Encoding::RLE_DICTIONARY}) {
    if (chunk.data_encodings.contains(encoding) && chunk.dictionary_encodings.empty())
      fail_invalid("the chunk has no dictionary");
  }
}

/// Adds what only the old offset index knows of the pages. False if it does not list the pages that are
/// there.
bool complete_offset_index(std::vector<pages::PageLocation>& pages, const std::string& old_bytes,
                           std::int64_t old_start) {
  const auto old = parquet::OffsetIndex::Make(old_bytes.data(), static_cast<std::uint32_t>(old_bytes.size()),
                                              parquet::ReaderProperties());
  const std::vector<parquet::PageLocation>& locations = old->page_locations();
  const std::vector<std::int64_t>& text_bytes = old->unencoded_byte_array_data_bytes();
  if (locations.size() != pages.size()) return false;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    if (locations[i].offset != old_start + pages[i].offset) return false;
    pages[i].first_row = locations[i].first_row_index;
    if (text_bytes.size() == pages.size()) pages[i].text_bytes = text_bytes[i];
  }
  return true;
}

pages::Chunk read_copy(const ParquetSource& source, const parquet::ColumnChunkMetaData& old,
                       std::string buffer) {
  const std::int64_t old_start = source.read_chunk(old, buffer);
  pages::Chunk chunk{.size_bytes = std::ssize(buffer),
                     .uncompressed_bytes = old.total_uncompressed_size(),
                     .slots = old.num_values()};
  chunk.bytes.push_back(std::move(buffer));
  try {
    walk_pages(chunk);
  } catch (const Error& error) {
    throw Error(ErrorKind::unsupported, fmt::format("a column chunk cannot be copied: {}", error.what()));
  }
  if (const auto statistics = old.encoded_statistics()) chunk.statistics = *statistics;
  if (const auto sizes = old.size_statistics()) chunk.sizes = *sizes;
  const io::InputFile& input = source.input();
  if (old.bloom_filter_offset() && old.bloom_filter_length())
    chunk.bloom_filter = read_range(input, *old.bloom_filter_offset(), *old.bloom_filter_length());
  const auto offsets = old.GetOffsetIndexLocation();
  if (!offsets || !complete_offset_index(chunk.offset_index,
                                         read_range(input, offsets->offset, offsets->length), old_start)) {
    chunk.offset_index.clear();
  } else if (const auto bounds = old.GetColumnIndexLocation()) {
    chunk.column_index = read_range(input, bounds->offset, bounds->length);
  }
  return chunk;
}

}  // namespace

ParquetAssembler::ParquetAssembler(std::unique_ptr<io::OutputFile> file, const ParquetLayout& layout)
    : layout_(layout), file_(std::move(file), layout.columns, arrow_codec(layout.settings.codec)) {}

std::vector<Hash128> ParquetAssembler::copy_row_group(const ParquetSource& source, int row_group,
                                                      std::span<const int> columns,
                                                      std::span<const pages::Chunk> added) {
  const auto group = source.footer().RowGroup(row_group);
  file_.start_row_group(group->num_rows());
  std::vector<Hash128> hashes;
  for (const int column : columns) {
    pages::Chunk chunk = read_copy(source, *group->ColumnChunk(column), std::move(chunk_bytes_));
    file_.add(chunk);
    chunk_bytes_ = std::move(chunk.bytes.front());
    hashes.push_back(hash_chunk(chunk_bytes_, chunk.slots));
  }
  for (const pages::Chunk& chunk : added) file_.add(chunk);
  return hashes;
}

std::vector<std::int64_t> ParquetAssembler::finish() {
  return file_.finish({{"iceberg.schema", to_text(schema_to_json(layout_.schema))}});
}

}  // namespace icekeel::rows
