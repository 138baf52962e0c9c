#pragma once

#include <optional>

#include "format/avro/program.h"
#include "format/values/value.h"

namespace icekeel::inline format::avro {

/// A primitive cell as a value of `type`, whichever of the type's spellings or earlier promotions its
/// writer used. For the `unknown` type, the value as written. Nothing if it cannot be such a value.
std::optional<Value> to_value(const Cell& cell, const Type& type);

}  // namespace icekeel::inline format::avro
