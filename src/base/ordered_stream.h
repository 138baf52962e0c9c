#pragma once

#include <cassert>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/parallel.h"

namespace icekeel::inline base {

/// A parallel producer with ordered output. Tasks run on many threads and each emit many items, which the
/// consumer receives one at a time in task order. A task that is ahead blocks once `budget_bytes` of items
/// are buffered.
template <typename Item>
class OrderedStream {
 public:
  /// Returns false once no more items are wanted. The task should then return.
  using Emit = std::function<bool(Item item, std::size_t bytes)>;
  /// Returns false to end the stream.
  using Consume = std::function<bool(Item item)>;

  OrderedStream(std::size_t budget_bytes, Consume consume)
      : budget_bytes_(budget_bytes), consume_(std::move(consume)) {}

  /// Returns false if the consumer ended the stream. A task's exception is rethrown only if the consumer
  /// reaches that task.
  bool run(Workers& workers, std::size_t count,
           const std::function<void(std::size_t, const Emit&)>& produce) {
    move_head(0);
    workers.map_in_order(
        count, [&](std::size_t i) { return run_task(i, produce); },
        [&](std::size_t i, Held held) {
          hand_over(held);
          if (held.failure && !is_ended()) end_with(held.failure);
          move_head(i + 1);
        });
    const MutexLock lock(mutex_);
    assert(held_bytes_ == 0 && "every task has handed its items over");
    if (failure_) std::rethrow_exception(failure_);
    return !is_ended_;
  }

 private:
  /// The buffered items of one task, and its exception if it failed.
  struct Held {
    std::vector<Item> items;
    std::size_t bytes = 0;
    std::exception_ptr failure;
  };

  Held run_task(std::size_t task, const std::function<void(std::size_t, const Emit&)>& produce) {
    Held held;
    const Emit emit = [&](Item item, std::size_t bytes) {
      held.items.push_back(std::move(item));
      held.bytes += bytes;
      MutexLock lock(mutex_);
      held_bytes_ += bytes;
      assert(head_ <= task);
      while (!is_ended_ && head_ != task && held_bytes_ > budget_bytes_) changed_.wait(lock.native());
      const bool is_head = head_ == task;
      lock.unlock();
      if (is_head) hand_over(held);
      return !is_ended();
    };
    try {
      if (!is_ended()) produce(task, emit);
    } catch (...) {
      held.failure = std::current_exception();
    }
    return held;
  }

  /// Only ever called for the head task, so never by two threads at once.
  void hand_over(Held& held) {
    try {
      for (Item& item : held.items) {
        if (!is_ended() && !consume_(std::move(item))) end_with(nullptr);
      }
    } catch (...) {
      end_with(std::current_exception());
    }
    held.items.clear();
    const MutexLock lock(mutex_);
    assert(held.bytes <= held_bytes_);
    held_bytes_ -= std::exchange(held.bytes, 0);
    changed_.notify_all();
  }

  void end_with(const std::exception_ptr& failure) {
    const MutexLock lock(mutex_);
    is_ended_ = true;
    failure_ = failure;
    changed_.notify_all();
  }

  bool is_ended() {
    const MutexLock lock(mutex_);
    return is_ended_;
  }

  void move_head(std::size_t task) {
    const MutexLock lock(mutex_);
    head_ = task;
    changed_.notify_all();
  }

  std::size_t budget_bytes_;
  Consume consume_;

  Mutex mutex_;
  std::condition_variable changed_;
  std::size_t head_ GUARDED_BY(mutex_) = 0;
  std::size_t held_bytes_ GUARDED_BY(mutex_) = 0;
  bool is_ended_ GUARDED_BY(mutex_) = false;
  std::exception_ptr failure_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::inline base
