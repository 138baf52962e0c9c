#pragma once

// A Parquet file as chunks of bytes, for copying without decoding.

#include <memory>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "io/store.h"
#include "rows/write/encode/parquet_settings.h"

namespace parquet {
class ColumnChunkMetaData;
class FileMetaData;
class SchemaDescriptor;
}  // namespace parquet

namespace icekeel::rows {

/// The schema and codec that every chunk of an output must have.
struct ParquetLayout {
  ParquetLayout(const Schema& table_schema, ParquetSettings table_settings);

  int column_count() const;

  Schema schema;
  ParquetSettings settings;
  std::shared_ptr<parquet::SchemaDescriptor> columns;
};

/// An open Parquet file whose column chunks can be copied without decoding.
class ParquetSource {
 public:
  explicit ParquetSource(std::shared_ptr<const io::InputFile> input);

  const io::InputFile& input() const { return *input_; }
  const parquet::FileMetaData& footer() const { return *footer_; }
  int columns() const;
  int row_groups() const;
  std::int64_t rows(int row_group) const;
  std::int64_t bytes(int row_group) const;
  std::int64_t largest_chunk_bytes(int row_group) const;

  /// Maps each of the layout's first `count` columns to the column of this file whose chunks can be copied
  /// for it. Returns nothing if any column differs in id, type, nesting or nullability, or if the file's
  /// writer is not known to write correct statistics.
  std::optional<std::vector<int>> columns_for(const ParquetLayout& layout, int count) const;
  /// Whether those chunks have the layout's codec, and all else that a copy needs.
  bool can_copy(int row_group, const std::vector<int>& columns, const ParquetLayout& layout) const;

  /// Returns the manifest statistics of those chunks, as far as the footer gives them. `whole` is the file's
  /// own entry.
  ContentFile statistics(int row_group, const std::vector<int>& columns, const ParquetLayout& layout,
                         const ContentFile& whole) const;
  /// False if the footer shows a row that does not belong in the partition.
  bool fits_partition(int row_group, const std::vector<int>& columns, const ParquetLayout& layout,
                      const PartitionSpec& spec, const PartitionKey& partition) const;

  /// A hint that these chunks will soon be read.
  void will_read(int row_group, std::span<const int> columns) const;
  /// Reads the chunk into `bytes`, which is reused. Returns the chunk's offset in the file.
  std::int64_t read_chunk(const parquet::ColumnChunkMetaData& chunk, std::string& bytes) const;
  /// Hashes the bytes and value counts of the first `count` chunks of a row group.
  std::vector<Hash128> hash_chunks(int row_group, int count) const;

 private:
  std::shared_ptr<const io::InputFile> input_;
  std::shared_ptr<parquet::FileMetaData> footer_;
};

Hash128 hash_chunk(std::string_view bytes, std::int64_t values);

/// Returns statistics for the rows of all `parts` together. A statistic that any part lacks is left out.
ContentFile merge_statistics(const std::vector<ContentFile>& parts, const Schema& schema);

}  // namespace icekeel::rows
