#pragma once

// Parquet's hybrid of run-length encoding and bit-packing, which stores levels and dictionary indices.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "pages/bit_packing.h"

namespace icekeel::pages {

/// The width is at least 1, and every value must fit it.
void append_hybrid(std::string& bytes, std::span<const std::uint32_t> values, int width);
void append_hybrid_run(std::string& bytes, std::uint32_t value, std::size_t count, int width);

/// A decoder of hybrid runs. It throws if they end before the values that are asked for.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  /// The bytes must be followed by `padding_bytes`.
  HybridDecoder(std::string_view bytes, int width);

  void read(std::span<std::uint32_t> into);
  /// Skips the next `count` values if one run shows that all of them are `value`.
  bool skip_repeats(std::uint32_t value, std::size_t count);

 private:
  void start_run();
  std::size_t read_packed(std::span<std::uint32_t> into);

  std::string_view rest_;
  int width_ = 0;
  /// The values that the current run still has.
  std::size_t left_ = 0;
  std::uint32_t repeated_ = 0;
  /// The next group of a packed run; null in a repeated run.
  const char* packed_ = nullptr;
  /// A group that has been read only up to `group_read_`.
  std::array<std::uint32_t, group_values> group_{};
  std::size_t group_read_ = group_values;
};

}  // namespace icekeel::pages
