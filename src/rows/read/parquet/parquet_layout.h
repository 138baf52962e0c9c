#pragma once

#include <memory>

#include "base/json/fwd.h"
#include "format/values/types.h"
#include "io/store.h"

namespace icekeel::rows {

/// Describes a Parquet footer: an object for each row group, with an object for each chunk under "columns".
/// Bounds are formatted by the type that `schema` has for the chunk's field id, or else by the Parquet type.
Json parquet_layout(std::shared_ptr<const io::InputFile> file, const Schema& schema);

}  // namespace icekeel::rows
