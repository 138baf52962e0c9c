#pragma once

// Cancellation of one operation. Stores and catalogs are shared between operations, so the stop token cannot
// be a member of theirs. It travels with the threads that do the operation's work instead.

#include <cstdint>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "base/error.h"

namespace icekeel::inline base {

/// Makes `token` the calling thread's stop token for as long as it lives.
class StopScope {
 public:
  explicit StopScope(std::stop_token token);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

 private:
  std::stop_token outer_;
};

/// A scope that cannot be cancelled, for short work that makes what was already done safe.
class Uncancellable : StopScope {
 public:
  Uncancellable() : StopScope({}) {}
};

/// The token of the innermost `StopScope` on this thread. Outside any, it is never stopped.
std::stop_token current_stop_token();

/// Wraps `task` so that it runs under the calling thread's stop token, on whichever thread it is given to.
template <typename Task>
auto with_current_stop_token(Task task) {
  return [task = std::move(task), token = current_stop_token()]<typename... Arguments>(
             Arguments&&... arguments) mutable -> std::invoke_result_t<Task&, Arguments...> {
    const StopScope scope(token);
    return task(std::forward<Arguments>(arguments)...);
  };
}

bool is_cancelled();

/// The error that cancelled work fails with.
Error cancellation();

/// Throws that error if the operation is cancelled. Never call this between sending a commit and recording
/// its outcome, nor in cleanup.
void check_cancelled();

/// Waits, and returns false as soon as the operation is cancelled.
bool wait_unless_cancelled(std::int64_t wait_ms);
/// The same for a thread that has a stop token of its own.
bool wait_unless_stopped(const std::stop_token& token, std::int64_t wait_ms);

}  // namespace icekeel::inline base
