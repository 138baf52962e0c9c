#pragma once

#include <memory>

#include "rows/read/parquet/parquet_input.h"

namespace parquet {
class ColumnReader;
}

namespace icekeel::rows {

/// The Parquet library creates a zstd context for each chunk, which costs more than decompressing a small
/// chunk. So small chunks are decompressed here, with one context for each thread.
std::shared_ptr<parquet::ColumnReader> open_column(const ParquetInput& file, int row_group, int column);

}  // namespace icekeel::rows
