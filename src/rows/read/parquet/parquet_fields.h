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
  /// The Arrow type that each field would be read as.
  std::vector<std::shared_ptr<arrow::DataType>> types;
};

/// A table's files mostly share one schema, so each thread caches its last result. The result is valid until
/// the thread's next call.
const ParquetFields& fields_of(const std::shared_ptr<parquet::FileMetaData>& footer);

}  // namespace icekeel::rows
