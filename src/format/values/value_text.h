#pragma once

// Values from text: what users type, and the spec's JSON form of defaults.

#include <optional>
#include <string_view>

#include "format/values/value.h"

namespace icekeel::inline format {

/// The inverse of `to_string`, for a primitive type. The value is never null. Returns nothing unless `text`
/// is exactly a value of the type: "1.5" is not an int, and "0.125" is not a decimal(9, 2). Only a float or
/// double is rounded.
std::optional<Value> parse_value(const Type& type, std::string_view text);

/// A number as a decimal of any precision would hold it.
struct ScaledNumber {
  /// Rounded down.
  Int128 unscaled = 0;
  bool is_exact = true;
};
/// Reads "12", "-0.125" or "1e3". A number of over 38 digits comes back as 10^38, or its negative, inexact.
std::optional<ScaledNumber> parse_scaled(std::string_view text, int scale);

/// A primitive value in the spec's JSON single-value form. Throws if it is not a value of `type`.
Value value_from_json(const Type& type, const Json& json);

}  // namespace icekeel::inline format
