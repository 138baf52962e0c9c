#pragma once

// The step from which a row's hash is built: `mix(state, key, value)`. It is one-to-one in the state for any
// value, and in the value for any state, so no single change goes unseen. The key must not be zero.

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <bit>
#include <cstdint>

#include "base/hash.h"

namespace icekeel::rows {

struct MultiplyingMix {
  void operator()(Hash128& state, std::uint64_t key, Hash128 value) const {
    const std::uint64_t a = (state.low ^ value.low) * 0x9e3779b97f4a7c15;
    const std::uint64_t b = ((state.high ^ value.high ^ key) + std::rotl(a, 29)) * 0xc2b2ae3d27d4eb4f;
    state = {b ^ (b >> 31), a + std::rotl(b, 37)};
  }
};

#ifdef __x86_64__

/// Two rounds of AES spread each bit over all 128, in a third of the instructions.
struct AesMix {
  [[gnu::target("aes")]] void operator()(Hash128& state, std::uint64_t key, Hash128 value) const {
    const __m128i round_key = _mm_set1_epi64x(static_cast<std::int64_t>(key * 0x9e3779b97f4a7c15));
    auto* const place = reinterpret_cast<__m128i*>(&state);
    const __m128i input =
        _mm_set_epi64x(static_cast<std::int64_t>(value.high), static_cast<std::int64_t>(value.low));
    _mm_storeu_si128(
        place, _mm_aesenc_si128(_mm_aesenc_si128(_mm_xor_si128(_mm_loadu_si128(place), input), round_key),
                                round_key));
  }
};

template <typename Body>
[[gnu::target("aes,avx2"), gnu::flatten]] void with_aes(const Body& body) {
  const Body unaliased = body;
  unaliased(AesMix());
}

#endif

/// Calls `body(mix)` with the fastest step that this processor has. So hashes compare only within one
/// machine.
template <typename Body>
void with_mix(const Body& body) {
#ifdef __x86_64__
  static const bool has_aes = __builtin_cpu_supports("aes") && __builtin_cpu_supports("avx2");
  if (has_aes) return with_aes(body);
#endif
  body(MultiplyingMix());
}

}  // namespace icekeel::rows
