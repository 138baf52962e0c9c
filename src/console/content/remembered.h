#pragma once

#include <functional>
#include <memory>

#include "base/mutex.h"

namespace icekeel::console {

/// A lazily loaded value, shared between threads. A failed load is not cached.
template <typename Value>
class Remembered {
 public:
  explicit Remembered(std::function<Value()> load) : load_(std::move(load)) {}

  std::shared_ptr<const Value> get() {
    const std::shared_ptr<Slot> slot = current_slot();
    const MutexLock lock(slot->mutex);
    if (!slot->value) slot->value = std::make_shared<const Value>(load_());
    return slot->value;
  }

  /// Drops the cached value. It never waits, not even for a load that has stalled.
  void forget() {
    const MutexLock lock(mutex_);
    slot_ = std::make_shared<Slot>();
  }

 private:
  /// One load and its result. `forget` replaces the whole slot.
  struct Slot {
    Mutex mutex;
    std::shared_ptr<const Value> value GUARDED_BY(mutex);
  };

  std::shared_ptr<Slot> current_slot() {
    const MutexLock lock(mutex_);
    return slot_;
  }

  std::function<Value()> load_;
  Mutex mutex_;
  std::shared_ptr<Slot> slot_ GUARDED_BY(mutex_) = std::make_shared<Slot>();
};

}  // namespace icekeel::console
