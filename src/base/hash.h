#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace icekeel::inline base {

/// A 128-bit hash value.
struct Hash128 {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  auto operator<=>(const Hash128&) const = default;
};

/// Hashes with XXH3. The result is the same on every machine and in every release, so it may be stored. It is
/// not cryptographic.
std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);
Hash128 hash128(std::string_view bytes);

std::string to_hex(const Hash128& hash);

}  // namespace icekeel::inline base
