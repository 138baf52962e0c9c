#pragma once

#include <memory>
#include <vector>

#include "rows/read/stored_file.h"

namespace parquet {
class FileMetaData;
}

namespace icekeel::rows {

/// The top-level fields of a Parquet file.
struct ParquetFields {
  std::vector<StoredField> stored;
  /// As Arrow would read each.
  std::vector<std::shared_ptr<arrow::DataType>> types;
};

/// A table's files mostly share one schema, so each thread remembers its last. The result lasts until the
/// thread's next call.
const ParquetFields& fields_of(const std::shared_ptr<parquet::FileMetaData>& footer);

}  // namespace icekeel::rows
