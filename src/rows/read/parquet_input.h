#pragma once

// Private to this layer: opening a Parquet file, for whoever reads its footer or its rows.

#include <memory>

#include "io/store.h"

namespace parquet {
class ParquetFileReader;
}

namespace icekeel {

/// Pages are checked against their checksums, where they have any.
std::unique_ptr<parquet::ParquetFileReader> open_parquet_reader(std::shared_ptr<const InputFile> input);

}  // namespace icekeel
