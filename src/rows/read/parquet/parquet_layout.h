#pragma once

#include <memory>

#include "base/json/fwd.h"
#include "format/values/types.h"
#include "io/store.h"

namespace icekeel::rows {

/// What a Parquet file's footer says: an object for each row group, with one for each chunk under "columns".
/// Bounds are spelled by the type that `schema` has for the chunk's field id, and otherwise by Parquet's.
Json parquet_layout(std::shared_ptr<const io::InputFile> file, const Schema& schema);

}  // namespace icekeel::rows
