#pragma once

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// Values as some writer stored them, in the `arrow_type` of their column's primitive type: widened, and in
/// its unit of time. Throws if they cannot be values of that type.
ArrayPtr convert_primitive(const ArrayPtr& stored, const Type& type);

}  // namespace icekeel::rows
