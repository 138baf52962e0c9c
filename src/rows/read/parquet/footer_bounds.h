#pragma once

#include <optional>
#include <utility>

#include "format/values/types.h"
#include "format/values/value.h"

namespace parquet {
class Statistics;
}

namespace icekeel::rows {

/// A column chunk's least and greatest value. Nothing if the footer has none, or one is NaN or cannot be of
/// the type: reading the rows will say what is wrong with them, if anything is.
std::optional<std::pair<Value, Value>> footer_bounds(const parquet::Statistics& statistics, const Type& type);

}  // namespace icekeel::rows
