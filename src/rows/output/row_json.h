#pragma once

#include <cstdint>
#include <vector>

#include "base/json/fwd.h"
#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Primitives as `to_json` gives them. A struct or a map is an object, and a variant is what it holds.
Json value_json(const Type& type, const arrow::Array& array, std::int64_t row);
Json row_json(const std::vector<Field>& fields, const Batch& batch, std::int64_t row);

}  // namespace icekeel::rows
