#pragma once

// Signals, as a stop token for the whole process.

#include <stop_token>

namespace icekeel::inline base {

/// From now on SIGINT, SIGTERM and SIGHUP end the process at once only if no `InterruptGuard` is alive, or if
/// one of them came a while before. A signal that the process was started to ignore stays ignored.
void catch_interrupts();

/// Held while there is something to clean up or to record. A signal then only stops `interrupt_token`.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
};

/// Stopped by the first signal that `catch_interrupts` catches.
std::stop_token interrupt_token();

/// Ends the process by the signal that asked it to stop, if one did, so that a calling script stops too.
void end_if_interrupted();

}  // namespace icekeel::inline base
