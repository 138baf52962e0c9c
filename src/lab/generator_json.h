#pragma once

#include "base/json/fwd.h"
#include "lab/generator.h"

namespace icekeel::lab {

/// A column's `gen`. `usual_dates` is for a `date_sequence` that does not say how many it has.
Generator parse_generator(const Json& json, const Type& type, std::int64_t usual_dates);

}  // namespace icekeel::lab
