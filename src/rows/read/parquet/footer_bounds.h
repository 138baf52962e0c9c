#pragma once

#include <optional>
#include <utility>

#include "format/values/types.h"
#include "format/values/value.h"

namespace parquet {
class Statistics;
}

namespace icekeel::rows {

/// Returns a column chunk's minimum and maximum. Returns nothing if the footer has none, or if either is NaN
/// or invalid for the type. Reading the rows will report any real problem with them.
std::optional<std::pair<Value, Value>> footer_bounds(const parquet::Statistics& statistics, const Type& type);

}  // namespace icekeel::rows
