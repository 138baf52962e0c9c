#pragma once

// Values in Parquet's Variant encoding, version 1.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/values/value.h"
#include "format/values/variant.h"

namespace icekeel::inline format {

std::string encode_variant_object(std::vector<VariantMember> members, std::span<const std::string_view> keys);
std::string encode_variant_array(std::span<const std::string> elements);
/// For a null, or a value of any primitive type that a variant can hold.
std::string encode_variant(const Type& type, const Value& value);
/// `width` is 1, 2, 4 or 8 bytes.
std::string encode_variant_integer(std::int64_t value, int width);

/// The inverse of `encode_variant`. Nothing unless it would give exactly these bytes.
std::optional<Value> decode_variant(const Type& type, std::string_view value);

/// The same value, with its objects and arrays laid out as the functions above lay them out.
std::string canonical_variant(std::string_view value, std::span<const std::string_view> keys);

/// A variant in its two binary parts.
struct EncodedVariant {
  std::string metadata;
  std::string value;
};
/// Whole numbers become integers, and others doubles. Throws if `text` is not JSON, or a number would lose
/// digits.
EncodedVariant variant_from_json(std::string_view text);

}  // namespace icekeel::inline format
