#pragma once

// What writers need of the transforms: which sources each takes, and forms that copy no value.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "format/values/transform.h"

namespace icekeel::inline format {

/// Whether the spec defines `transform` on values of `source`.
bool can_transform(const Transform& transform, const Type& source);

/// The bucket and truncate transforms of a value that is held as bytes.
std::int64_t bucket_of(std::string_view bytes, int buckets);
std::string_view truncate_bytes(const Type& source, std::string_view bytes, std::size_t width);

}  // namespace icekeel::inline format
