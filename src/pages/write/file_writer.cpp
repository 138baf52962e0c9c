#include "pages/write/file_writer.h"

#include <arrow/util/key_value_metadata.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>

#include "base/error.h"
#include "base/units.h"
#include "pages/write/serialised.h"

namespace icekeel::pages {

using parquet::IndexKind;

FileWriter::FileWriter(std::unique_ptr<io::OutputFile> file,
                       std::shared_ptr<const parquet::SchemaDescriptor> columns, Compression codec)
    : file_(std::move(file)),
      columns_(std::move(columns)),
      footer_(parquet::FileMetaDataBuilder::Make(
          columns_.get(), parquet::WriterProperties::Builder().compression(codec)->build())) {
  append("PAR1");
}

void FileWriter::append(std::string_view bytes) {
  constexpr std::size_t buffer_bytes = 256 * kib;
  position_ += std::ssize(bytes);
  if (waiting_.size() + bytes.size() > buffer_bytes) {
    file_->append(waiting_);
    waiting_.clear();
    if (bytes.size() > buffer_bytes / 4) return file_->append(bytes);
  }
  waiting_ += bytes;
}

void FileWriter::start_row_group(std::int64_t rows) {
  if (group_ != nullptr) fail_invalid("a row group has too few columns");
  group_starts_.push_back(position_);
  group_ = footer_->AppendRowGroup();
  group_->set_num_rows(rows);
  next_column_ = 0;
}

void FileWriter::add_row_group(std::int64_t rows, std::span<const Chunk> chunks) {
  start_row_group(rows);
  for (const Chunk& chunk : chunks) add(chunk);
}

void FileWriter::keep_indexes(const Chunk& chunk) {
  const parquet::ColumnChunkId id{static_cast<std::int32_t>(group_starts_.size()) - 1, next_column_};
  if (!chunk.bloom_filter.empty()) indexes_[IndexKind::kBloomFilter].push_back({id, chunk.bloom_filter});
  if (chunk.offset_index.empty()) return;
  const auto offsets = parquet::OffsetIndexBuilder::Make();
  for (const PageLocation& page : chunk.offset_index)
    offsets->AddPage(page.offset, page.size_bytes, page.first_row, page.text_bytes);
  offsets->Finish(position_);
  indexes_[IndexKind::kOffsetIndex].push_back(
      {id, serialised([&](auto* stream) { offsets->WriteTo(stream); })});
  if (!chunk.column_index.empty()) indexes_[IndexKind::kColumnIndex].push_back({id, chunk.column_index});
}

void FileWriter::add(const Chunk& chunk) {
  if (group_ == nullptr) fail_invalid("a row group has too many columns");
  keep_indexes(chunk);
  parquet::ColumnChunkMetaDataBuilder& described = *group_->NextColumnChunk();
  if (auto statistics = chunk.statistics) {
    statistics->set_is_signed(described.descr()->sort_order() == parquet::SortOrder::SIGNED);
    described.SetStatistics(*statistics);
  }
  if (chunk.sizes) described.SetSizeStatistics(*chunk.sizes);
  if (chunk.geo_statistics) described.SetGeoStatistics(*chunk.geo_statistics);
  const bool has_dictionary = !chunk.dictionary_encodings.empty();
  described.Finish(chunk.slots, has_dictionary ? position_ : 0, /*index_page_offset=*/-1,
                   position_ + chunk.dictionary_bytes, chunk.size_bytes, chunk.uncompressed_bytes,
                   has_dictionary,
                   /*dictionary_fallback=*/has_dictionary && chunk.data_encodings.size() > 1,
                   chunk.dictionary_encodings, chunk.data_encodings);
  for (const std::string& bytes : chunk.bytes) append(bytes);
  // The first argument is not used, and the second is only for encryption.
  if (++next_column_ == columns_->num_columns()) std::exchange(group_, nullptr)->Finish(0, -1);
}

std::int64_t FileWriter::tail_bytes() const {
  constexpr std::int64_t footer_bytes_per_chunk = 128;
  std::int64_t bytes = std::ssize(group_starts_) * columns_->num_columns() * footer_bytes_per_chunk;
  for (const auto& [kind, indexes] : indexes_) {
    for (const Index& index : indexes) bytes += std::ssize(index.bytes);
  }
  return bytes;
}

std::vector<std::int64_t> FileWriter::finish(const std::map<std::string, std::string>& footer_keys) {
  if (group_ != nullptr) fail_invalid("a row group has too few columns");
  for (const IndexKind kind : {IndexKind::kBloomFilter, IndexKind::kColumnIndex, IndexKind::kOffsetIndex}) {
    parquet::IndexLocations locations;
    for (const Index& index : indexes_[kind]) {
      locations.emplace_back(
          index.chunk, parquet::IndexLocation{position_, static_cast<std::int32_t>(index.bytes.size())});
      append(index.bytes);
    }
    if (!locations.empty()) footer_->SetIndexLocations(kind, locations);
  }
  const auto keys = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : footer_keys) keys->Append(key, value);
  const auto footer = footer_->Finish(keys);
  append(serialised([&](auto* stream) { parquet::WriteFileMetaData(*footer, stream); }));
  file_->append(waiting_);
  file_->close();
  return group_starts_;
}

}  // namespace icekeel::pages
