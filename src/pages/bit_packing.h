#pragma once

// Parquet packs numbers in groups of eight, lowest bit first. So a group of `width` bits each has `width`
// bytes.

#include <cstddef>
#include <cstdint>

namespace icekeel::pages {

constexpr std::size_t group_values = 8;
constexpr int max_bit_width = 32;

/// The width is at least 1, and every value must fit it.
void pack_groups(const std::uint32_t* values, std::size_t groups, int width, char* into);
/// The bytes must be followed by `padding_bytes`.
void unpack_groups(const char* bytes, std::size_t groups, int width, std::uint32_t* into);

}  // namespace icekeel::pages
