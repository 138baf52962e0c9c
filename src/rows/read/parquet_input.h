#pragma once

// Private to this layer: opening a Parquet file, for whoever reads its footer or its rows.

#include <memory>

#include "io/store.h"

namespace parquet {
class ColumnChunkMetaData;
class ParquetFileReader;
class RowGroupMetaData;
}  // namespace parquet

namespace icekeel {

/// Pages are checked against their checksums, where they have any.
std::unique_ptr<parquet::ParquetFileReader> open_parquet_reader(std::shared_ptr<const InputFile> input);

/// Tells `input` that these chunks of a row group will soon be read.
void announce_chunks(const InputFile& input, const parquet::RowGroupMetaData& group,
                     std::span<const int> columns);
/// Some writers record a dictionary's offset as zero.
std::int64_t chunk_start(const parquet::ColumnChunkMetaData& chunk);

}  // namespace icekeel
