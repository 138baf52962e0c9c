#include "rows/copy/parquet_assembler.h"

#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <cassert>

#include "base/error.h"
#include "base/json/json.h"
#include "base/units.h"
#include "format/json/json_writers.h"
#include "rows/arrow_status.h"
#include "rows/read/stored_file.h"
#include "rows/write/encode/parquet_schema.h"

namespace icekeel::rows {
namespace {

using parquet::IndexKind;

[[noreturn]] void refuse_chunk(std::string_view why) {
  throw Error(ErrorKind::unsupported, fmt::format("a column chunk cannot be copied: {}", why));
}

/// What a chunk really holds, whatever its footer says.
struct Pages {
  /// The offsets of the data pages from the start of the chunk.
  std::vector<std::int64_t> starts;
  std::map<parquet::Encoding::type, std::int32_t> dictionary_encodings;
  std::map<parquet::Encoding::type, std::int32_t> data_encodings;
};

/// Reads the headers and verifies the checksums, but decompresses nothing.
Pages walk_pages(std::string_view bytes, std::int64_t values, const parquet::ColumnDescriptor& column) {
  const auto stream = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  const auto reader =
      parquet::PageReader::Open(stream, values, arrow::Compression::UNCOMPRESSED, properties, column);
  Pages pages;
  std::int64_t start = 0;
  try {
    for (; const auto page = reader->NextPage(); start = checked(stream->Tell())) {
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
        if (start != 0) refuse_chunk("the chunk's dictionary is not its first page");
        ++pages.dictionary_encodings[static_cast<const parquet::DictionaryPage&>(*page).encoding()];
      } else {
        const auto& data = static_cast<const parquet::DataPage&>(*page);
        ++pages.data_encodings[data.encoding()];
        values -= data.num_values();
        pages.starts.push_back(start);
      }
    }
  } catch (const parquet::ParquetException& failure) {
    refuse_chunk(failure.what());
  }
  if (values != 0 || start != std::ssize(bytes) || pages.starts.empty())
    refuse_chunk("the pages do not add up to the chunk");
  for (const auto encoding : {parquet::Encoding::PLAIN_DICTIONARY, parquet::Encoding::RLE_DICTIONARY}) {
    if (pages.data_encodings.contains(encoding) && pages.dictionary_encodings.empty())
      refuse_chunk("the chunk has no dictionary");
  }
  return pages;
}

template <typename Write>
std::string written_by(Write write) {
  const auto stream = checked(arrow::io::BufferOutputStream::Create());
  write(stream.get());
  return checked(stream->Finish())->ToString();
}

/// Nothing if the old index does not list the pages that are there.
std::optional<std::string> move_offset_index(const std::string& old_bytes, const Pages& pages,
                                             std::int64_t chunk_bytes, std::int64_t old_start,
                                             std::int64_t new_start) {
  const auto old = parquet::OffsetIndex::Make(old_bytes.data(), static_cast<std::uint32_t>(old_bytes.size()),
                                              parquet::ReaderProperties());
  const std::vector<parquet::PageLocation>& locations = old->page_locations();
  const std::vector<std::int64_t>& plain_bytes = old->unencoded_byte_array_data_bytes();
  if (locations.size() != pages.starts.size()) return std::nullopt;
  const auto moved = parquet::OffsetIndexBuilder::Make();
  for (std::size_t i = 0; i < locations.size(); ++i) {
    if (locations[i].offset != old_start + pages.starts[i]) return std::nullopt;
    const std::int64_t end = i + 1 < locations.size() ? pages.starts[i + 1] : chunk_bytes;
    moved->AddPage(pages.starts[i], static_cast<std::int32_t>(end - pages.starts[i]),
                   locations[i].first_row_index,
                   plain_bytes.size() == locations.size() ? std::optional(plain_bytes[i]) : std::nullopt);
  }
  moved->Finish(new_start);
  return written_by([&](arrow::io::OutputStream* stream) { moved->WriteTo(stream); });
}

}  // namespace

struct ParquetAssembler::State {
  struct Index {
    parquet::ColumnChunkId chunk;
    std::string bytes;
  };

  std::unique_ptr<io::OutputFile> file;
  const ParquetLayout& layout;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer;
  std::int64_t position = 0;
  std::vector<std::int64_t> group_starts;
  /// These go after the last row group.
  std::map<IndexKind, std::vector<Index>> indexes;
  /// Small writes are buffered here, so that a small file takes one write.
  std::string waiting;
  std::string chunk_bytes;

  void append(std::string_view bytes) {
    position += std::ssize(bytes);
    if (std::ssize(waiting) + std::ssize(bytes) <= 256 * kib) {
      waiting += bytes;
      return;
    }
    file->append(std::exchange(waiting, {}));
    file->append(bytes);
  }

  void keep_indexes(const io::InputFile& input, const parquet::ColumnChunkMetaData& chunk, const Pages& pages,
                    std::int64_t old_start, int column) {
    const parquet::ColumnChunkId id{static_cast<std::int32_t>(group_starts.size()) - 1, column};
    if (chunk.bloom_filter_offset() && chunk.bloom_filter_length()) {
      indexes[IndexKind::kBloomFilter].push_back(
          {id, read_range(input, *chunk.bloom_filter_offset(), *chunk.bloom_filter_length())});
    }
    const auto offsets = chunk.GetOffsetIndexLocation();
    if (!offsets) return;
    auto moved = move_offset_index(read_range(input, offsets->offset, offsets->length), pages,
                                   std::ssize(chunk_bytes), old_start, position);
    if (!moved) return;
    indexes[IndexKind::kOffsetIndex].push_back({id, *std::move(moved)});
    if (const auto bounds = chunk.GetColumnIndexLocation()) {
      indexes[IndexKind::kColumnIndex].push_back({id, read_range(input, bounds->offset, bounds->length)});
    }
  }

  Hash128 copy_chunk(const ChunkSource& source, parquet::ColumnChunkMetaDataBuilder& described, int column) {
    const auto group = source.file->footer().RowGroup(source.row_group);
    const auto chunk = group->ColumnChunk(source.column);
    const std::int64_t old_start = source.file->read_chunk(*chunk, chunk_bytes);
    const Pages pages = walk_pages(chunk_bytes, chunk->num_values(), *layout.columns->Column(column));
    keep_indexes(source.file->input(), *chunk, pages, old_start, column);
    if (const auto statistics = chunk->encoded_statistics()) {
      parquet::EncodedStatistics kept = *statistics;
      kept.set_is_signed(described.descr()->sort_order() == parquet::SortOrder::SIGNED);
      described.SetStatistics(kept);
    }
    if (const auto sizes = chunk->size_statistics()) described.SetSizeStatistics(*sizes);
    const bool has_dictionary = !pages.dictionary_encodings.empty();
    described.Finish(chunk->num_values(), has_dictionary ? position : 0, /*index_page_offset=*/-1,
                     position + pages.starts[0], std::ssize(chunk_bytes), chunk->total_uncompressed_size(),
                     has_dictionary,
                     /*dictionary_fallback=*/has_dictionary && pages.data_encodings.size() > 1,
                     pages.dictionary_encodings, pages.data_encodings);
    append(chunk_bytes);
    return hash_chunk(chunk_bytes, chunk->num_values());
  }
};

ParquetAssembler::ParquetAssembler(std::unique_ptr<io::OutputFile> file, const ParquetLayout& layout)
    : state_(std::make_unique<State>(std::move(file), layout)) {
  state_->footer = parquet::FileMetaDataBuilder::Make(
      layout.columns.get(),
      parquet::WriterProperties::Builder().compression(arrow_codec(layout.settings.codec))->build());
  state_->append("PAR1");
}

ParquetAssembler::~ParquetAssembler() = default;

std::vector<Hash128> ParquetAssembler::add_row_group(std::span<const ChunkSource> chunks) {
  State& state = *state_;
  if (std::ssize(chunks) != state.layout.columns->num_columns())
    fail_invalid("a row group has the wrong number of columns");
  const std::int64_t rows = chunks[0].file->rows(chunks[0].row_group);
  state.group_starts.push_back(state.position);
  parquet::RowGroupMetaDataBuilder* const group = state.footer->AppendRowGroup();
  group->set_num_rows(rows);
  std::vector<Hash128> hashes;
  for (int column = 0; const ChunkSource& chunk : chunks) {
    if (chunk.file->rows(chunk.row_group) != rows) fail_invalid("the chunks of a row group differ in length");
    hashes.push_back(state.copy_chunk(chunk, *group->NextColumnChunk(), column++));
  }
  assert(std::ranges::is_sorted(state.group_starts) && state.position > state.group_starts.back());
  // The first argument is not used, and the second is only for encryption.
  group->Finish(state.position - state.group_starts.back(), -1);
  return hashes;
}

std::int64_t ParquetAssembler::size_bytes() const {
  return state_->position;
}

std::vector<std::int64_t> ParquetAssembler::finish() {
  State& state = *state_;
  for (const IndexKind kind : {IndexKind::kBloomFilter, IndexKind::kColumnIndex, IndexKind::kOffsetIndex}) {
    parquet::IndexLocations locations;
    for (const State::Index& index : state.indexes[kind]) {
      locations.emplace_back(
          index.chunk, parquet::IndexLocation{state.position, static_cast<std::int32_t>(index.bytes.size())});
      state.append(index.bytes);
    }
    if (!locations.empty()) state.footer->SetIndexLocations(kind, locations);
  }
  const auto footer = state.footer->Finish(
      arrow::key_value_metadata({"iceberg.schema"}, {to_text(schema_to_json(state.layout.schema))}));
  state.append(
      written_by([&](arrow::io::OutputStream* stream) { parquet::WriteFileMetaData(*footer, stream); }));
  state.file->append(state.waiting);
  state.file->close();
  return state.group_starts;
}

}  // namespace icekeel::rows
