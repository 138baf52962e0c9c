#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace icekeel::inline format::avro {

/// A reader of Avro's binary encoding. Every read is bounds-checked, and none allocates.
class Cursor {
 public:
  Cursor() = default;
  explicit Cursor(std::string_view bytes)
      : next_(std::to_address(bytes.begin())), end_(next_ + bytes.size()) {}

  const char* position() const { return next_; }
  std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }

  /// An int or a long: the two share an encoding.
  std::int64_t read_long() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      if (next_ == end_) [[unlikely]] {
        overrun();
      }
      const auto byte = static_cast<std::uint8_t>(*next_++);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ -(bits & 1));
    }
    fail_invalid("a number is garbled: it has more than ten bytes");
  }

  std::string_view read_fixed(std::size_t length) {
    if (length > remaining()) [[unlikely]] {
      overrun();
    }
    const std::string_view bytes(next_, length);
    next_ += length;
    return bytes;
  }

  /// A string or bytes. A negative length, as unsigned, overruns.
  std::string_view read_bytes() { return read_fixed(static_cast<std::size_t>(read_long())); }

  /// Skips `count` numbers by counting their last bytes, eight bytes at a time.
  void skip_longs(std::size_t count) {
    constexpr std::uint64_t high_bits = 0x8080808080808080;
    while (count >= 8 && remaining() >= 8) {
      const std::uint64_t last_bytes = (~load<std::uint64_t>({next_, 8}) & high_bits) >> 7;
      count -= (last_bytes * 0x0101010101010101) >> 56;  // The sum of the eight bytes, each 0 or 1.
      next_ += 8;
    }
    for (; count > 0; ++next_) {
      if (next_ == end_) [[unlikely]] {
        overrun();
      }
      count -= static_cast<std::uint8_t>(*next_) < 0x80 ? 1 : 0;
    }
  }

 private:
  [[noreturn]] static void overrun() {
    fail_invalid("a value runs past the end of its data; the file is cut short or a length is wrong");
  }

  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

/// The header of one of the blocks of items that make up an array or map.
struct ItemBlock {
  /// Zero ends the array.
  std::size_t count = 0;
  /// The size of the items, if the writer recorded it so that readers can skip them.
  std::int64_t bytes = -1;
};

inline ItemBlock read_item_block(Cursor& cursor) {
  const std::int64_t count = cursor.read_long();
  if (count >= 0) [[likely]] {
    return {.count = static_cast<std::size_t>(count)};
  }
  return {.count = -static_cast<std::size_t>(count), .bytes = cursor.read_long()};
}

}  // namespace icekeel::inline format::avro
