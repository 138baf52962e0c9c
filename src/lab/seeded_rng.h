#pragma once

#include <cstdint>

namespace icekeel::lab {

/// Random numbers that depend only on a seed and on what is asked for, so the rows of a spec are the same
/// whichever thread makes them, in whatever order.
class SeededRng {
 public:
  explicit constexpr SeededRng(std::uint64_t seed) : bits_(seed) {}

  /// Returns an independent generator, unrelated to this one and to that of any other `number`. This is a
  /// step of SplitMix64.
  constexpr SeededRng branch(std::uint64_t number) const {
    std::uint64_t mixed = bits_ + ((number + 1) * 0x9e3779b97f4a7c15U);
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return SeededRng(mixed ^ mixed >> 31);
  }

  constexpr std::uint64_t bits() const { return bits_; }
  /// From 0 up to, but not including, a positive `limit`.
  constexpr std::int64_t below(std::int64_t limit) const { return static_cast<std::int64_t>(bits_ % limit); }
  /// From 0 up to, but not including, 1.
  constexpr double share() const { return static_cast<double>(bits_ >> 11) * 0x1p-53; }

 private:
  std::uint64_t bits_;
};

}  // namespace icekeel::lab
