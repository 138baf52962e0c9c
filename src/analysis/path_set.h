#pragma once

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "analysis/digest.h"

namespace icekeel::analysis {

/// A set of path hashes in one flat array, at 11 to 21 bytes each. `unordered_set` needs 40 bytes and an
/// allocation for each.
class PathSet {
 public:
  void reserve(std::size_t paths) {
    const std::size_t capacity = std::bit_ceil(paths + (paths / 3) + 1);
    if (capacity <= slots_.size()) return;
    for (const PathHash path : std::exchange(slots_, std::vector<PathHash>(capacity, no_path))) {
      if (path != no_path) slots_[slot_of(path)] = path;
    }
  }

  /// Returns false if the path was already in the set.
  bool insert(PathHash path) {
    if (size_ >= slots_.size() / 4 * 3) reserve(size_ + 1);
    PathHash& slot = slots_[slot_of(path)];
    if (slot == path) return false;
    slot = path;
    ++size_;
    return true;
  }

  bool contains(PathHash path) const { return slots_[slot_of(path)] == path; }

  std::size_t size() const { return size_; }

  /// Returns the hashes in no particular order.
  std::vector<PathHash> to_vector() && {
    std::erase(slots_, no_path);
    return std::move(slots_);
  }

  /// The array is far larger than the CPU cache, so callers should prefetch a few paths ahead.
  void prefetch(PathHash path) const { __builtin_prefetch(&slots_[path & (slots_.size() - 1)]); }

 private:
  std::size_t slot_of(PathHash path) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = path & mask;
    while (slots_[slot] != no_path && slots_[slot] != path) slot = (slot + 1) & mask;
    return slot;
  }

  std::vector<PathHash> slots_ = std::vector<PathHash>(16, no_path);
  std::size_t size_ = 0;
};

}  // namespace icekeel::analysis
