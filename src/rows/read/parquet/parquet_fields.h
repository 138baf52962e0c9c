#pragma once

#include <memory>
#include <vector>

#include "rows/read/stored_file.h"

namespace parquet {
class FileMetaData;
namespace arrow {
struct SchemaField;
}
}  // namespace parquet

namespace icekeel::rows {

/// The top-level fields of a Parquet file.
struct ParquetFields {
  std::vector<StoredField> stored;
  /// The levels of each field, and the Arrow type that it would be read as.
  std::shared_ptr<const std::vector<parquet::arrow::SchemaField>> sources;
};

/// A table's files mostly share one schema, so each thread caches its last result. The result is valid until
/// the thread's next call.
const ParquetFields& fields_of(const std::shared_ptr<parquet::FileMetaData>& footer);

}  // namespace icekeel::rows
