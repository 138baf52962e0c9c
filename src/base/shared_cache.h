#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>

#include "base/mutex.h"

namespace icekeel::inline base {

/// A thread-safe LRU cache of entries that are costly to build. Past the budget, the least recently used
/// entries are evicted, though an entry lives as long as a caller holds it. An entry starts empty, and must
/// guard its own contents.
template <typename Key, typename Entry>
class SharedCache {
 public:
  explicit SharedCache(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  std::shared_ptr<Entry> get(const Key& key) {
    const MutexLock lock(mutex_);
    const auto [place, is_new] = places_.try_emplace(key);
    if (is_new) place->second = by_use_.insert(by_use_.begin(), {key, std::make_shared<Entry>()});
    by_use_.splice(by_use_.begin(), by_use_, place->second);
    return place->second->entry;
  }

  /// Records an entry's size, and evicts as needed. Returns false if the entries in use exceed the budget.
  bool set_size(const Key& key, std::size_t bytes) {
    const MutexLock lock(mutex_);
    const auto place = places_.find(key);
    if (place == places_.end()) return true;
    bytes_ = bytes_ - place->second->bytes + bytes;
    place->second->bytes = bytes;
    // Evicting an entry that is in use would free nothing.
    for (auto item = by_use_.end(); bytes_ > budget_bytes_ && item != by_use_.begin();) {
      if ((--item)->entry.use_count() > 1) continue;
      bytes_ -= item->bytes;
      places_.erase(item->key);
      item = by_use_.erase(item);
    }
    return bytes_ <= budget_bytes_;
  }

  void forget(const Key& key) {
    const MutexLock lock(mutex_);
    const auto place = places_.extract(key);
    if (!place) return;
    bytes_ -= place.mapped()->bytes;
    by_use_.erase(place.mapped());
  }

 private:
  /// An entry with its key and size, as a node of the LRU list.
  struct Item {
    Key key;
    std::shared_ptr<Entry> entry;
    std::size_t bytes = 0;
  };

  std::size_t budget_bytes_;
  Mutex mutex_;
  std::size_t bytes_ GUARDED_BY(mutex_) = 0;
  std::list<Item> by_use_ GUARDED_BY(mutex_);
  std::map<Key, typename std::list<Item>::iterator> places_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::inline base
