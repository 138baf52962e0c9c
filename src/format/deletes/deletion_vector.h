#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "format/deletes/positions.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::inline format {

/// A `deletion-vector-v1` blob: a length, magic bytes, the bitmap and a checksum.
std::string encode_deletion_vector(const Positions& positions);
/// Throws if the length, the magic bytes, the bitmap or the checksum is wrong.
Positions decode_deletion_vector(std::string_view blob);

/// The footer of a Puffin file that holds these vectors.
std::string vectors_footer(std::span<const ContentFile> vectors);

}  // namespace icekeel::inline format
