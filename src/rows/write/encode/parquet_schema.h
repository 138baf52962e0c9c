#pragma once

#include <arrow/util/type_fwd.h>

#include <memory>

#include "format/values/types.h"
#include "rows/write/encode/parquet_settings.h"

namespace parquet::schema {
class GroupNode;
}

namespace icekeel::rows {

/// The Parquet schema that Iceberg Java would give `schema`, with a field id at every level. Columns of type
/// `unknown` are left out. Throws where that would leave a struct, list or map with nothing to store.
std::shared_ptr<parquet::schema::GroupNode> parquet_schema(const Schema& schema, bool escapes_names);

arrow::Compression::type arrow_codec(ParquetCodec codec);

}  // namespace icekeel::rows
