#pragma once

// Between Arrow arrays and single values.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/json/fwd.h"
#include "format/values/value.h"
#include "rows/batch.h"

namespace arrow {
class ArrayBuilder;
}

namespace icekeel::rows {

/// The array must have a primitive type. For a whole column, `visit_values` is much faster.
Value value_at(const arrow::Array& array, std::int64_t row);

/// `builder` must have the `arrow_type` of the value's primitive type.
void append_value(arrow::ArrayBuilder& builder, const Value& value);
ArrayPtr array_of(const Type& type, std::span<const Value> values);

/// A null may be of any type; any other value is of a primitive one.
ArrayPtr repeated(const Type& type, const Value& value, std::int64_t rows);
/// A default of any type, in the spec's JSON single-value form. Null if there is none.
ArrayPtr repeated_default(const Field& field, std::optional<std::string> Field::* which, std::int64_t rows);

/// The values of a field that lies outside lists and maps, null wherever a struct above it is. Null if
/// `fields`, which are the batch's, do not hold it.
ArrayPtr field_values(const std::vector<Field>& fields, const Batch& batch, int field_id);

}  // namespace icekeel::rows
