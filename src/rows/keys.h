#pragma once

// Matching rows by the values of some columns, with null equal only to null.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/batch.h"

namespace icekeel::rows {

/// Each row's values in some primitive columns, as bytes that are equal exactly when the values are.
class RowKeys {
 public:
  RowKeys(std::span<const ArrayPtr> columns, std::int64_t rows);

  std::string_view operator[](std::int64_t row) const {
    return std::string_view(bytes_).substr(starts_[row], starts_[row + 1] - starts_[row]);
  }

 private:
  std::string bytes_;
  std::vector<std::size_t> starts_;
};

/// A hash map from keys to integers. It stores the keys themselves, with about 30 bytes of overhead for each.
class KeyMap {
 public:
  /// Returns the key's number, which is `initial` if the key is new. The reference is valid until the next
  /// key is added.
  std::int64_t& at(std::string_view key, std::int64_t initial);
  /// Null if absent.
  const std::int64_t* find(std::string_view key) const;

  std::size_t size() const { return numbers_.size(); }
  std::size_t memory_bytes() const;

 private:
  /// One slot of the hash table.
  struct Slot {
    std::uint32_t hash = 0;
    /// The entry's number, counted from 1. Zero marks a free slot.
    std::uint32_t entry = 0;
  };

  std::size_t slot_for(std::string_view key, std::uint32_t hash) const;
  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::string keys_;
  std::vector<std::size_t> key_starts_ = {0};
  std::vector<std::int64_t> numbers_;
};

}  // namespace icekeel::rows
