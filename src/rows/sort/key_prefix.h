#pragma once

// Private to this folder.

#include <arrow/array/array_binary.h>

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "rows/batch.h"

namespace icekeel::rows {

constexpr std::int64_t max_block_rows = 16'384;

/// A key's first bytes as integers, which decide nearly every comparison.
struct KeyPrefix {
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  /// The number of the key's row or run, which decides between equal keys.
  std::int32_t number = 0;
  bool is_longer = false;
};

inline KeyPrefix prefix_of(std::string_view key, std::int64_t number) {
  KeyPrefix prefix{.number = static_cast<std::int32_t>(number), .is_longer = key.size() > 16};
  if (key.size() > 8) {
    const std::size_t length = std::min<std::size_t>(key.size(), 16);
    prefix.high = std::byteswap(load<std::uint64_t>(key));
    prefix.low = std::byteswap(load<std::uint64_t>(key.substr(length - 8))) << (8 * (16 - length));
  } else {
    key.copy(reinterpret_cast<char*>(&prefix.high), sizeof prefix.high);
    prefix.high = std::byteswap(prefix.high);
  }
  return prefix;
}

/// `key_of(prefix)` is asked only for a tie.
template <typename KeyOf>
bool comes_before(const KeyPrefix& a, const KeyPrefix& b, KeyOf key_of) {
  if (a.high != b.high) return a.high < b.high;
  if (a.low != b.low) return a.low < b.low;
  const int order = a.is_longer || b.is_longer ? key_of(a).compare(key_of(b)) : 0;
  return order != 0 ? order < 0 : a.number < b.number;
}

inline const arrow::BinaryArray& keys_of(const Batch& batch) {
  return static_cast<const arrow::BinaryArray&>(*batch.columns.back());
}

/// Like `concatenate`, but a column at a time, so that only one is ever held twice.
Batch join_batches(std::vector<Batch> batches);

}  // namespace icekeel::rows
