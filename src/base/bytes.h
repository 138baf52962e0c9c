#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace icekeel::inline base {

static_assert(std::endian::native == std::endian::little, "numbers are copied to and from files as they are");

/// The little-endian value at the start of `bytes`, which must be long enough.
template <typename Plain>
Plain load(std::string_view bytes) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  Plain value;
  std::memcpy(&value, std::to_address(bytes.begin()), sizeof value);
  return value;
}

template <typename Plain>
void append(std::string& bytes, const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Appends a count, then the items of a string or vector as they lie in memory.
template <typename Items>
void append_counted(std::string& bytes, const Items& items) {
  using Item = Items::value_type;
  static_assert(std::has_unique_object_representations_v<Item>, "padding would be written too");
  append(bytes, static_cast<std::uint32_t>(items.size()));
  if (!items.empty()) bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
}

/// A cursor that reads back what `append` and `append_counted` wrote. Throws if the bytes run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view take(std::size_t length) {
    if (length > rest_.size()) fail_invalid("a value runs past the end of its bytes");
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  template <typename Plain>
  Plain take() {
    return load<Plain>(take(sizeof(Plain)));
  }

  std::string_view take_text() { return take(take<std::uint32_t>()); }

  template <typename Plain>
  std::vector<Plain> take_vector() {
    const std::size_t count = take<std::uint32_t>();
    const std::string_view bytes = take(count * sizeof(Plain));
    std::vector<Plain> items(count);
    if (count > 0) std::memcpy(items.data(), bytes.data(), bytes.size());
    return items;
  }

 private:
  std::string_view rest_;
};

}  // namespace icekeel::inline base
