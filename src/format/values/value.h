#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/json/fwd.h"
#include "format/values/types.h"

namespace icekeel::inline format {

__extension__ using Int128 = __int128;

/// One value of a primitive type, which the holder must know. Null is `std::monostate`.
///
/// A type and its promotions share an alternative, so values written before and after a promotion compare
/// equal: int, long, dates and times are `int64_t`; float and double are `double`; a decimal is its
/// unscaled `Int128`; everything else is bytes.
using Value = std::variant<std::monostate, bool, std::int64_t, double, Int128, std::string>;

inline bool is_null(const Value& value) {
  return std::holds_alternative<std::monostate>(value);
}

/// Nulls first, then ascending, with -0.0 before 0.0 and NaN last.
std::strong_ordering compare(const Value& a, const Value& b);

/// Reads the spec's binary single-value form, as in bounds. A value written before a type promotion is
/// recognised by its length. Nothing if the bytes cannot be a value of `type`.
std::optional<Value> decode_value(const Type& type, std::string_view bytes);

/// The inverse of `decode_value`, for a value that is not null.
std::string encode_value(const Type& type, const Value& value);

/// `value`, if the type can hold it: an int has 32 bits, a decimal its precision, a fixed its length.
std::optional<Value> if_in_range(const Type& type, Value value);

inline bool is_nan(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isnan(*real);
}

/// `exponent` must be from 0 to 38.
Int128 power_of_ten(int exponent);

/// A date as a value of the timestamp type that it was promoted to. Nothing if out of range.
std::optional<Value> promote_date(const Type& timestamp, std::int64_t days);

/// A decimal's unscaled value in the fewest big-endian bytes of two's complement.
std::string encode_decimal(Int128 unscaled);
std::string format_decimal(Int128 unscaled, int scale);

/// Formats a value for display: "2026-01-31", "14.20", "null". Binary is hexadecimal.
std::string to_string(const Type& type, const Value& value);
/// Booleans and finite numbers keep their JSON types. Everything else becomes the text of `to_string`.
Json to_json(const Type& type, const Value& value);

/// A lower or upper bound from a manifest. Bytes that do not fit the type are shown in hexadecimal.
Json bound_to_json(const Type& type, std::string_view bytes);

}  // namespace icekeel::inline format
