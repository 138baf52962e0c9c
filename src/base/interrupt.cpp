#include "base/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

namespace icekeel::inline base {
namespace {

// A handler can reach only globals, and only lock-free ones.
std::atomic<int> guards = 0;
sem_t signalled;
std::atomic<int> caught_signal = 0;
std::atomic<bool> has_terminal = false;
std::atomic<std::int64_t> first_signal_ms = 0;
static_assert(std::atomic<std::int64_t>::is_always_lock_free);

/// `timeout` signals its child and then its whole process group, and other wrappers forward a Ctrl-C that the
/// terminal has already sent. A signal within this time of the first counts as the same request.
constexpr std::int64_t echo_ms = 500;

std::stop_source& interrupt_source() {
  static std::stop_source source;
  return source;
}

/// Requesting a stop runs callbacks and takes locks, which a signal handler may not do.
void forward_signal(const std::stop_source& source) {
  while (::sem_wait(&signalled) != 0) continue;
  source.request_stop();
}

void die_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
  if (::getpid() == 1) ::_exit(128 + number);  // A container's first process is immune to its own signals.
}

void on_signal(int number) {
  const std::int64_t now_ms =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  std::int64_t first_ms = 0;
  const bool is_first = first_signal_ms.compare_exchange_strong(first_ms, now_ms);
  caught_signal = number;
  if (is_first ? guards == 0 : now_ms - first_ms > echo_ms) return die_by(number);
  ::sem_post(&signalled);
  if (!is_first || number != SIGINT || !has_terminal) return;
  constexpr std::string_view notice = "\nStopping. Press Ctrl-C again to end at once.\n";
  const int earlier_error = errno;
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, notice.data(), notice.size());
  errno = earlier_error;
}

}  // namespace

void catch_interrupts() {
  ::sem_init(&signalled, /*pshared=*/0, /*value=*/0);
  std::thread(forward_signal, interrupt_source()).detach();
  has_terminal = ::isatty(STDERR_FILENO) != 0;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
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

std::stop_token interrupt_token() {
  return interrupt_source().get_token();
}

void deliver_interrupt() {
  if (caught_signal != 0) interrupt_source().request_stop();
}

void end_if_interrupted() {
  if (caught_signal == 0) return;
  std::fflush(nullptr);
  die_by(caught_signal);
}

}  // namespace icekeel::inline base
