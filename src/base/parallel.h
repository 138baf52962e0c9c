#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace icekeel::inline base {

/// A thread budget that nested loops share. A loop over tables and the loops over each table's manifests
/// never run more than `threads` in total, and the last large table gets all of the threads.
class Workers {
 public:
  explicit Workers(int threads) : threads_(threads), unused_threads_(threads - 1) {}

  int threads() const { return threads_; }

  /// Calls `produce(i)` for each i below `count`, on many threads, and `consume(i, result)` in order of i,
  /// one call at a time. Only a few results wait at once, so memory does not grow with `count`.
  /// The exception of the lowest failing i is rethrown, which makes errors repeatable. Every thread works
  /// under the caller's stop token.
  template <typename Produce, typename Consume>
  void map_in_order(std::size_t count, Produce produce, Consume consume) {
    std::vector<std::optional<std::invoke_result_t<Produce, std::size_t>>> waiting(window());
    run(
        count, [&](std::size_t i) { waiting[i % waiting.size()].emplace(produce(i)); },
        [&](std::size_t i) {
          auto& result = waiting[i % waiting.size()];
          consume(i, std::move(*result));
          result.reset();
        });
  }

 private:
  using Task = std::function<void(std::size_t)>;
  class Loop;

  std::size_t window() const { return threads_ + std::min<std::size_t>(threads_ * std::size_t{7}, 128); }
  void run(std::size_t count, const Task& produce, const Task& consume);

  int threads_;
  std::atomic<int> unused_threads_;
};

/// Returns whichever has more threads, for a loop that spends its time waiting on a store.
inline Workers& larger_of(Workers& usual, Workers& more) {
  return more.threads() > usual.threads() ? more : usual;
}

/// Workers for loops that must not start a thread.
Workers& calling_thread_only();

/// Workers with far more threads than cores, for tasks that wait on the network and hold little memory.
Workers& waiting_workers();

/// The cores that this process may run on.
int available_cores();

}  // namespace icekeel::inline base
