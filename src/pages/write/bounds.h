#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/vectorised.h"

namespace icekeel::pages {

/// The least and the greatest of some numbers. NaNs are only counted, and -0.0 comes before 0.0.
template <typename Number>
struct Bounds {
  bool is_set = false;
  Number least{};
  Number greatest{};
  std::int64_t nans = 0;

  void add(std::span<const Number> numbers) {
    if (numbers.empty()) return;
    const auto [low, high] = vectorised([=] {
      auto range = std::pair(ordered(numbers[0]), ordered(numbers[0]));
      for (const Number number : numbers)
        range = {std::min(range.first, ordered(number)), std::max(range.second, ordered(number))};
      return range;
    });
    if constexpr (std::is_floating_point_v<Number>) {
      constexpr Number infinity = std::numeric_limits<Number>::infinity();
      if (low < ordered(-infinity) || high > ordered(infinity)) {
        for (const Number number : numbers) std::isnan(number) ? void(++nans) : widen(number);
        return;
      }
      widen(std::bit_cast<Number>(ordered(std::bit_cast<Number>(low))));
      widen(std::bit_cast<Number>(ordered(std::bit_cast<Number>(high))));
    } else {
      widen(low);
      widen(high);
    }
  }

  void add(const Bounds& other) {
    nans += other.nans;
    if (!other.is_set) return;
    widen(other.least);
    widen(other.greatest);
  }

 private:
  /// An integer that orders as the number does. For the bits of a real number, it is its own inverse.
  static auto ordered(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      using Bits = std::conditional_t<sizeof(Number) == 4, std::int32_t, std::int64_t>;
      const auto bits = std::bit_cast<Bits>(number);
      return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
    } else {
      return number;
    }
  }

  void widen(Number number) {
    if (!is_set || ordered(number) < ordered(least)) least = number;
    if (!is_set || ordered(number) > ordered(greatest)) greatest = number;
    is_set = true;
  }
};

/// The least and the greatest of some strings, compared as unsigned bytes.
template <>
struct Bounds<std::string_view> {
  /// Instead, they are big-endian integers of one length.
  bool is_signed = false;
  bool is_set = false;
  std::string least;
  std::string greatest;
  static constexpr std::int64_t nans = 0;

  void add(std::span<const std::string_view> texts) {
    if (texts.empty()) return;
    std::string_view low = is_set ? least : texts[0];
    std::string_view high = is_set ? greatest : texts[0];
    std::uint64_t low_start = start_of(low);
    std::uint64_t high_start = start_of(high);
    for (const std::string_view text : texts) {
      const std::uint64_t start = start_of(text);
      if (start <= low_start && (start < low_start || text < low))
        std::tie(low, low_start) = std::pair(text, start);
      if (start >= high_start && (start > high_start || text > high))
        std::tie(high, high_start) = std::pair(text, start);
    }
    least = low;
    greatest = high;
    is_set = true;
  }

  void add(const Bounds& other) {
    if (other.is_set) add(std::array<std::string_view, 2>{other.least, other.greatest});
  }

 private:
  /// The first eight bytes as a number, which rules nearly every string out as a bound.
  std::uint64_t start_of(std::string_view text) const {
    std::uint64_t start = 0;
    if (text.size() >= sizeof start) {
      start = std::byteswap(load<std::uint64_t>(text));
    } else {
      for (std::size_t i = 0; i < text.size(); ++i)
        start |= std::uint64_t{static_cast<std::uint8_t>(text[i])} << (56 - (8 * i));
    }
    return start ^ (is_signed ? std::uint64_t{1} << 63 : 0);
  }
};

}  // namespace icekeel::pages
