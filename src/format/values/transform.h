#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "format/values/types.h"
#include "format/values/value.h"

namespace icekeel::inline format {

/// The partition transforms of the spec. `always_null` is `void`.
enum class TransformKind : std::uint8_t {
  identity,
  bucket,
  truncate,
  year,
  month,
  day,
  hour,
  always_null,
  unknown
};

/// A partition or sort transform, with its parameter.
struct Transform {
  TransformKind kind = TransformKind::identity;
  int parameter = 0;         ///< The number of buckets, or the width to truncate to.
  std::string unknown_name;  ///< Kept as written.

  bool is_temporal() const { return kind >= TransformKind::year && kind <= TransformKind::hour; }
  bool operator==(const Transform&) const = default;
};

/// Never fails: a table whose transform we do not know can still be read.
Transform parse_transform(std::string_view text);
/// Returns the spec's name for the transform, such as "bucket[16]".
std::string to_string(const Transform& transform);
/// As SQL applies it to a column: "bucket(16, id)", "day(ts)", "country".
std::string describe(const Transform& transform, std::string_view column);

/// `unknown` for an unknown transform.
Type result_type(const Transform& transform, const Type& source);

/// The partition value of a source value. Throws for an unknown transform, or a type that it does not take.
Value apply_transform(const Transform& transform, const Type& source, const Value& value);

/// The first second of the year, month, day or hour that has this number, since 1970.
std::int64_t period_start_seconds(TransformKind period, std::int64_t ordinal);

/// A transformed value as people read it: the month 673 is "2026-02", the hour 491,592 "2026-01-30-00".
std::string to_string(const Transform& transform, const Type& result, const Value& value);

/// 32-bit Murmur3, x86 variant, seed 0: the hash of the bucket transform.
std::int32_t murmur3(std::string_view bytes);

}  // namespace icekeel::inline format
