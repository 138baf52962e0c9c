#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/hash.h"

namespace icekeel::pages {

/// The distinct values of a column chunk, numbered as they first appear. Real numbers are told apart by their
/// bits.
template <typename Item>
class Dictionary {
 public:
  /// Strings of a fixed length are stored without it.
  explicit Dictionary(bool stores_lengths) : stores_lengths_(stores_lengths) {}

  std::uint32_t size() const { return size_; }
  /// The entries in the plain encoding.
  const std::string& page() const { return page_; }
  std::size_t memory_bytes() const {
    return page_.capacity() + (slots_.size() * sizeof(Slot)) + (texts_.capacity() * sizeof(Text)) +
           (by_offset_.size() * sizeof(std::uint32_t));
  }

  /// A string is valid until the next is added.
  Item operator[](std::uint32_t index) const {
    if constexpr (is_text) {
      return {page_.data() + texts_[index].start, texts_[index].length};
    } else {
      return load<Item>({page_.data() + (index * sizeof(Item)), sizeof(Item)});
    }
  }

  /// Gives the index of each item, and adds those that are new.
  void look_up(std::span<const Item> items, std::uint32_t* indices) {
    if constexpr (std::is_integral_v<Item>) {
      if (!has_chosen_range_ && items.size() >= range_sample) choose_range(items);
      if (!by_offset_.empty()) return look_up_by_offset(items, indices);
    }
    // Locals, since the compiler must assume that storing an index changes the members.
    const Slot* slots = slots_.data();
    int shift = shift_;
    for (const Item item : items) {
      const std::uint64_t key = key_of(item);
      const Slot& first = slots[(key * golden_ratio) >> shift];
      if (holds(first, key, item)) [[likely]] {
        *indices++ = first.index;
        continue;
      }
      *indices++ = probe(key, item);
      slots = slots_.data();
      shift = shift_;
    }
  }

 private:
  static constexpr bool is_text = std::is_same_v<Item, std::string_view>;
  static constexpr std::uint32_t unused = UINT32_MAX;
  /// Multiplying by it spreads a range of integers over the table, with hardly a collision.
  static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  static constexpr std::size_t first_slots = 64;
  static constexpr std::size_t range_sample = 1024;

  struct Slot {
    /// A number's bits, or a string's hash.
    std::uint64_t key = 0;
    std::uint32_t index = unused;
  };
  struct Text {
    std::size_t start;
    std::size_t length;
  };

  static std::uint64_t key_of(Item item) {
    if constexpr (is_text) {
      return hash64(item);
    } else if constexpr (std::is_floating_point_v<Item>) {
      // Round numbers differ only in their high bits, and the high bits of a product depend most on the low.
      const auto bits =
          std::bit_cast<std::conditional_t<sizeof item == 4, std::uint32_t, std::uint64_t>>(item);
      return bits ^ (std::uint64_t{bits} >> 32);
    } else {
      return static_cast<std::uint64_t>(item);
    }
  }

  /// Integers that lie close together are found by their offset in a range, with no hash and no comparison.
  void choose_range(std::span<const Item> sample) {
    constexpr std::uint64_t max_span = 16 * range_sample;
    has_chosen_range_ = true;
    const auto [least, greatest] = std::ranges::minmax(sample);
    const std::uint64_t span = key_of(greatest) - key_of(least);
    if (span > max_span) return;
    range_start_ = key_of(least) - (span / 8);
    by_offset_.assign(span + (span / 4) + 1, unused);
  }

  void look_up_by_offset(std::span<const Item> items, std::uint32_t* indices) {
    const std::span known(by_offset_);
    const std::uint64_t start = range_start_;
    for (const Item item : items) {
      const std::uint64_t offset = key_of(item) - start;
      std::uint32_t index = offset < known.size() ? known[offset] : unused;
      if (index == unused) [[unlikely]] {
        index = probe(key_of(item), item);
        if (offset < known.size()) known[offset] = index;
      }
      *indices++ = index;
    }
  }

  bool holds(const Slot& slot, std::uint64_t key, Item item) const {
    if (slot.key != key || slot.index == unused) return false;
    if constexpr (is_text) return (*this)[slot.index] == item;
    return true;
  }

  /// The first slot for `key` that is unused, or that `is_wanted`.
  template <typename IsWanted>
  Slot& find(std::uint64_t key, IsWanted is_wanted) {
    // Growing steps keep a range of keys that collide from forming one long cluster.
    for (std::size_t at = (key * golden_ratio) >> shift_, step = 1;;
         at = (at + step++) & (slots_.size() - 1)) {
      if (slots_[at].index == unused || is_wanted(slots_[at])) return slots_[at];
    }
  }

  std::uint32_t probe(std::uint64_t key, Item item) {
    Slot& slot = find(key, [&](const Slot& other) { return holds(other, key, item); });
    if (slot.index != unused) return slot.index;
    slot = {key, size_++};
    if constexpr (is_text) {
      if (stores_lengths_) append(page_, static_cast<std::uint32_t>(item.size()));
      texts_.push_back({page_.size(), item.size()});
      page_ += item;
    } else {
      append(page_, item);
    }
    // A small table is kept sparse, since a collision costs a mispredicted branch.
    if (std::size_t{size_} * (slots_.size() <= 1024 ? 8 : 2) > slots_.size()) grow();
    return size_ - 1;
  }

  void grow() {
    --shift_;
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.index != unused) find(slot.key, [](const Slot&) { return false; }) = slot;
    }
  }

  bool stores_lengths_;
  std::vector<Slot> slots_ = std::vector<Slot>(first_slots);
  int shift_ = std::countl_zero(std::uint64_t{first_slots}) + 1;
  std::uint32_t size_ = 0;
  std::string page_;
  std::vector<Text> texts_;

  bool has_chosen_range_ = false;
  std::uint64_t range_start_ = 0;
  std::vector<std::uint32_t> by_offset_;
};

}  // namespace icekeel::pages
