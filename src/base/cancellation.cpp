#include "base/cancellation.h"

#include <chrono>
#include <condition_variable>

#include "base/interrupt.h"
#include "base/mutex.h"

namespace icekeel::inline base {
namespace {

thread_local std::stop_token thread_stop_token;

}  // namespace

StopScope::StopScope(std::stop_token token) : outer_(std::exchange(thread_stop_token, std::move(token))) {}

StopScope::~StopScope() {
  thread_stop_token = std::move(outer_);
}

std::stop_token current_stop_token() {
  return thread_stop_token;
}

bool is_cancelled() {
  deliver_interrupt();
  return thread_stop_token.stop_requested();
}

Error cancellation() {
  return {ErrorKind::cancelled, "interrupted", "Run the command again to finish the work."};
}

void check_cancelled() {
  if (is_cancelled()) throw cancellation();
}

bool wait_unless_cancelled(std::int64_t wait_ms) {
  return wait_unless_stopped(thread_stop_token, wait_ms);
}

bool wait_unless_stopped(const std::stop_token& token, std::int64_t wait_ms) {
  Mutex mutex;
  MutexLock lock(mutex);
  std::condition_variable_any().wait_for(lock.native(), token, std::chrono::milliseconds(wait_ms),
                                         [] { return false; });
  return !token.stop_requested();
}

}  // namespace icekeel::inline base
