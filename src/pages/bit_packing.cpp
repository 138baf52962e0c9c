#include "pages/bit_packing.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <array>
#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/vectorised.h"

namespace icekeel::pages {
namespace {

/// With a constant width, every shift and branch of a group is settled at compile time.
template <int Width>
void pack_fixed(const std::uint32_t* values, std::size_t groups, char* into) {
  for (; groups > 0; --groups, values += group_values) {
    std::uint64_t held = 0;
    int bits = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < group_values; ++i) {
      held |= std::uint64_t{values[i]} << bits;
      bits += Width;
      if (bits < 32) continue;
      std::memcpy(into, &held, 4);
      into += 4;
      held >>= 32;
      bits -= 32;
    }
    std::memcpy(into, &held, Width % 4);
    into += Width % 4;
  }
}

#ifdef __x86_64__

/// A value of more bits may span five bytes, and a lane has four.
constexpr int max_lane_width = 25;

/// Each half of a register gets four values: a shuffle moves each value's bytes to its lane, and a shift
/// aligns it.
// NOLINTBEGIN(portability-simd-intrinsics)
[[gnu::target("avx2")]] void unpack_with_avx2(const char* bytes, std::size_t groups, int width,
                                              std::uint32_t* into) {
  const int half_bytes = width / 2;
  const __m256i first_bits = _mm256_sub_epi32(
      _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(width)),
      _mm256_set_m128i(_mm_set1_epi32(8 * half_bytes), _mm_setzero_si128()));
  const __m256i shuffle =
      _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(first_bits, 3), _mm256_set1_epi32(0x01010101)),
                       _mm256_set1_epi32(0x03020100));
  const __m256i shifts = _mm256_and_si256(first_bits, _mm256_set1_epi32(7));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (; groups > 0; --groups, bytes += width, into += group_values) {
    const __m256i halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(bytes + half_bytes),
                                               reinterpret_cast<const __m128i*>(bytes));
    _mm256_storeu_si256(
        reinterpret_cast<__m256i*>(into),
        _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(halves, shuffle), shifts), mask));
  }
}
// NOLINTEND(portability-simd-intrinsics)

#endif

}  // namespace

void pack_groups(const std::uint32_t* values, std::size_t groups, int width, char* into) {
  static constexpr auto by_width = []<int... Less>(std::integer_sequence<int, Less...>) {
    return std::array{&pack_fixed<Less + 1>...};
  }(std::make_integer_sequence<int, max_bit_width>());
  by_width.at(width - 1)(values, groups, into);
}

void unpack_groups(const char* bytes, std::size_t groups, int width, std::uint32_t* into) {
#ifdef __x86_64__
  if (width <= max_lane_width && has_avx2()) return unpack_with_avx2(bytes, groups, width, into);
#endif
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  for (std::size_t i = 0, bit = 0; i < groups * group_values; ++i, bit += width)
    into[i] = static_cast<std::uint32_t>((load<std::uint64_t>({bytes + (bit / 8), 8}) >> (bit % 8)) & mask);
}

}  // namespace icekeel::pages
