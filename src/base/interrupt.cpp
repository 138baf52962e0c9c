#include "base/interrupt.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace icekeel {
namespace {

// A handler can reach only globals, and only lock-free ones.
std::atomic<int> guards = 0;
std::atomic<int> uninterruptibles = 0;
std::atomic<int> caught_signal = 0;
static_assert(std::atomic<int>::is_always_lock_free);

void die_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  if (caught_signal.exchange(number) != 0 || guards == 0) die_by(number);
}

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = on_signal;
    // A call that failed with EINTR in the middle of a commit would leave its outcome in doubt.
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

InterruptGuard::InterruptGuard() {
  ++guards;
}

InterruptGuard::~InterruptGuard() {
  --guards;
}

Uninterruptible::Uninterruptible() {
  ++uninterruptibles;
}

Uninterruptible::~Uninterruptible() {
  --uninterruptibles;
}

bool is_interrupted() {
  return caught_signal != 0 && uninterruptibles == 0;
}

Error interruption() {
  return {ErrorKind::io, "interrupted", "Run the command again to finish the work."};
}

void check_interrupt() {
  if (is_interrupted()) throw interruption();
}

bool wait_unless_interrupted(std::int64_t wait_ms) {
  using Clock = std::chrono::steady_clock;
  // A handler cannot notify a condition variable, so the wait looks up this often.
  constexpr Clock::duration slice = std::chrono::milliseconds(20);
  const auto end = Clock::now() + std::chrono::milliseconds(wait_ms);
  for (auto now = Clock::now(); now < end && !is_interrupted(); now = Clock::now())
    std::this_thread::sleep_for(std::min(slice, end - now));
  return !is_interrupted();
}

void end_if_interrupted() {
  if (caught_signal == 0) return;
  std::fflush(nullptr);
  die_by(caught_signal);
}

}  // namespace icekeel
