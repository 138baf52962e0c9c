#pragma once

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Converts stored values to the `arrow_type` of their column's primitive type, applying type promotion and
/// converting the time unit. Throws if they cannot be values of that type.
ArrayPtr convert_primitive(const ArrayPtr& stored, const Type& type);

}  // namespace icekeel::rows
