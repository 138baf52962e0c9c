#pragma once

#include <optional>

#include "format/avro/program.h"
#include "format/values/value.h"

namespace icekeel::inline format::avro {

/// Converts a primitive cell to a value of `type`, whichever Avro encoding or pre-promotion type the writer
/// used. For the `unknown` type, returns the value as written. Returns nothing if the cell cannot be a value
/// of `type`.
std::optional<Value> to_value(const Cell& cell, const Type& type);

}  // namespace icekeel::inline format::avro
