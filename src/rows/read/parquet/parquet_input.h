#pragma once

// Private to this layer: opening a Parquet file, for whoever reads its footer or its rows.

#include <memory>

#include "io/store.h"

namespace arrow {
class Buffer;
namespace io {
class RandomAccessFile;
}
}  // namespace arrow

namespace parquet {
class ColumnChunkMetaData;
class ParquetFileReader;
class RowGroupMetaData;
}  // namespace parquet

namespace icekeel::rows {

/// An open Parquet file.
struct ParquetInput {
  std::shared_ptr<arrow::io::RandomAccessFile> source;
  /// The whole of a small file, which is read with one call; otherwise null.
  std::shared_ptr<arrow::Buffer> bytes;
  std::shared_ptr<parquet::ParquetFileReader> reader;
};

/// Pages are checked against their checksums, where they have any.
ParquetInput open_parquet_input(std::shared_ptr<const io::InputFile> input);
/// Returns a second reader, for Arrow's reader to own. The footer is not parsed again.
std::unique_ptr<parquet::ParquetFileReader> another_reader(const ParquetInput& file);

/// Tells `input` that these chunks of a row group will soon be read.
void announce_chunks(const io::InputFile& input, const parquet::RowGroupMetaData& group,
                     std::span<const int> columns);
/// Throws unless the chunk lies inside the file.
io::ByteRange chunk_range(const parquet::ColumnChunkMetaData& chunk, std::int64_t file_bytes);

/// Rethrows the Parquet library's current exception as an Error: the store's own error, or else one for a
/// damaged file.
[[noreturn]] void throw_parquet_failure();

}  // namespace icekeel::rows
