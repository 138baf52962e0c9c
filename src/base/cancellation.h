#pragma once

// Cancellation of one operation. Stores and catalogs are shared between operations, so they cannot hold the
// stop token as a member. Instead, the token follows the threads that do the operation's work.

#include <cstdint>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "base/error.h"

namespace icekeel::inline base {

/// A scope in which `token` is the calling thread's stop token.
class StopScope {
 public:
  explicit StopScope(std::stop_token token);
  ~StopScope();
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

 private:
  std::stop_token outer_;
};

/// A scope that cannot be cancelled, for short work such as recording a commit's outcome or cleaning up.
class Uncancellable : StopScope {
 public:
  Uncancellable() : StopScope({}) {}
};

/// Returns the token of the innermost `StopScope` on this thread. Outside any scope, the token is never
/// stopped.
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

/// Throws `cancellation()` if the operation is cancelled. Never call this between sending a commit and
/// recording its outcome, nor in cleanup.
void check_cancelled();

/// Waits, and returns false as soon as the operation is cancelled.
bool wait_unless_cancelled(std::int64_t wait_ms);
/// Like `wait_unless_cancelled`, for a thread that has its own stop token.
bool wait_unless_stopped(const std::stop_token& token, std::int64_t wait_ms);

}  // namespace icekeel::inline base
