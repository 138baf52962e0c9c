#pragma once

#include <parquet/metadata.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/store.h"
#include "pages/codecs.h"
#include "pages/write/chunk.h"

namespace icekeel::pages {

/// A writer that lays column chunks out as a Parquet file, with their indexes, bloom filters and footer. A
/// file that is left unfinished has no footer, so that no reader can mistake it for a complete one.
class FileWriter {
 public:
  /// Every chunk must have the codec.
  FileWriter(std::unique_ptr<io::OutputFile> file, std::shared_ptr<const parquet::SchemaDescriptor> columns,
             Compression codec);

  void add_row_group(std::int64_t rows, std::span<const Chunk> chunks);
  /// The same, a chunk at a time: one for each column must follow, in order.
  void start_row_group(std::int64_t rows);
  void add(const Chunk& chunk);

  std::int64_t size_bytes() const { return position_; }
  /// About how much `finish` will add: bloom filters, indexes and the footer.
  std::int64_t tail_bytes() const;
  /// Closes the file, and returns where its row groups start.
  std::vector<std::int64_t> finish(const std::map<std::string, std::string>& footer_keys);

 private:
  struct Index {
    parquet::ColumnChunkId chunk;
    std::string bytes;
  };

  void append(std::string_view bytes);
  void keep_indexes(const Chunk& chunk);

  std::unique_ptr<io::OutputFile> file_;
  std::shared_ptr<const parquet::SchemaDescriptor> columns_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  parquet::RowGroupMetaDataBuilder* group_ = nullptr;
  int next_column_ = 0;
  std::vector<std::int64_t> group_starts_;
  /// These go after the last row group.
  std::map<parquet::IndexKind, std::vector<Index>> indexes_;
  /// Small writes are gathered here, so that a small file takes one.
  std::string waiting_;
  std::int64_t position_ = 0;
};

}  // namespace icekeel::pages
