#include "rows/keys.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/hash.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

/// Calls `emit(row, bytes, length)` for each piece of each row's key, in order.
template <typename Emit>
void for_each_piece(const arrow::Array& column, Emit emit) {
  static constexpr char null = 0;
  static constexpr char present = 1;
  if (column.type_id() == arrow::Type::NA) {
    for (std::int64_t row = 0; row < column.length(); ++row) emit(row, &null, 1);
    return;
  }
  visit_values(column, [&](auto get) {
    const bool has_nulls = column.null_count() != 0;
    for (std::int64_t row = 0; row < column.length(); ++row) {
      const bool is_null = has_nulls && column.IsNull(row);
      emit(row, is_null ? &null : &present, 1);
      if (is_null) continue;
      auto value = get(row);
      if constexpr (std::is_same_v<decltype(value), std::string_view>) {
        const auto length = static_cast<std::uint32_t>(value.size());
        emit(row, &length, sizeof length);
        if (length != 0) emit(row, value.data(), value.size());
      } else {
        if constexpr (std::is_same_v<decltype(value), double>) {
          if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
        }
        emit(row, &value, sizeof value);
      }
    }
  });
}

}  // namespace

RowKeys::RowKeys(std::span<const ArrayPtr> columns, std::int64_t rows) : starts_(rows + 1) {
  for (const ArrayPtr& column : columns) {
    for_each_piece(*column,
                   [&](std::int64_t row, const void*, std::size_t length) { starts_[row + 1] += length; });
  }
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  bytes_.resize(starts_.back());
  std::vector<std::size_t> ends = starts_;
  for (const ArrayPtr& column : columns) {
    for_each_piece(*column, [&](std::int64_t row, const void* piece, std::size_t length) {
      std::memcpy(&bytes_[ends[row]], piece, length);
      ends[row] += length;
    });
  }
}

std::size_t KeyMap::slot_for(std::string_view key, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
    const Slot slot = slots_[index];
    if (slot.entry == 0) return index;
    if (slot.hash != hash) continue;
    const std::size_t start = key_starts_[slot.entry - 1];
    if (std::string_view(keys_).substr(start, key_starts_[slot.entry] - start) == key) return index;
  }
}

void KeyMap::grow() {
  if (slots_.size() > UINT32_MAX / 2) fail_invalid("there are over {} distinct keys", size());
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.entry == 0) continue;
    std::size_t index = slot.hash & mask;
    while (slots_[index].entry != 0) index = (index + 1) & mask;
    slots_[index] = slot;
  }
}

std::int64_t& KeyMap::at(std::string_view key, std::int64_t initial) {
  if (size() * 4 >= slots_.size() * 3) grow();
  const auto hash = static_cast<std::uint32_t>(hash64(key));
  Slot& slot = slots_[slot_for(key, hash)];
  if (slot.entry == 0) {
    keys_ += key;
    key_starts_.push_back(keys_.size());
    numbers_.push_back(initial);
    slot = {hash, static_cast<std::uint32_t>(numbers_.size())};
  }
  return numbers_[slot.entry - 1];
}

const std::int64_t* KeyMap::find(std::string_view key) const {
  const Slot slot = slots_[slot_for(key, static_cast<std::uint32_t>(hash64(key)))];
  return slot.entry == 0 ? nullptr : &numbers_[slot.entry - 1];
}

std::size_t KeyMap::memory_bytes() const {
  return (slots_.size() * sizeof(Slot)) + keys_.size() +
         (size() * (sizeof(std::size_t) + sizeof(std::int64_t)));
}

}  // namespace icekeel::rows
