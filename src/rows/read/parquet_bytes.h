#pragma once

#include <cstdint>
#include <memory>

#include "rows/batch.h"

namespace parquet {
class ColumnReader;
}

namespace icekeel {

/// The next `rows` values of a top-level BYTE_ARRAY column, as an array of `type`, which is string or binary.
/// Arrow's own reader checks a builder's capacity for each value, which takes a third of a typical scan.
ArrayPtr read_byte_arrays(parquet::ColumnReader& column, const std::shared_ptr<arrow::DataType>& type,
                          std::int64_t rows);

}  // namespace icekeel
