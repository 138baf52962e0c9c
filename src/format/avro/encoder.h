#pragma once

// Avro's binary encoding. The caller follows the schema; nothing here checks it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace icekeel::inline format::avro {

/// An int or a long.
inline void put_long(std::string& out, std::int64_t number) {
  auto bits = (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

inline void put_boolean(std::string& out, bool flag) {
  out += flag ? '\1' : '\0';
}

/// Bytes or a string.
inline void put_bytes(std::string& out, std::string_view bytes) {
  put_long(out, std::ssize(bytes));
  out += bytes;
}

/// A union of null, first, and one other type.
template <typename Held, typename Put>
void put_optional(std::string& out, const std::optional<Held>& held, Put put) {
  put_long(out, held ? 1 : 0);
  if (held) put(out, *held);
}

/// An array or a map, as one block.
template <typename Items, typename Put>
void put_items(std::string& out, const Items& items, Put put) {
  if (!items.empty()) put_long(out, std::ssize(items));
  for (const auto& item : items) put(out, item);
  put_long(out, 0);
}

}  // namespace icekeel::inline format::avro
