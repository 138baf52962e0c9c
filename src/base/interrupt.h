#pragma once

#include <cstdint>

#include "base/error.h"

namespace icekeel {

/// From now on SIGINT, SIGTERM and SIGHUP end the process at once only if no `InterruptGuard` is alive, or if
/// one of them came a while before. A signal that the process was started to ignore stays ignored.
void catch_interrupts();

/// Held while there is something to clean up or to record. A signal then only asks the work to stop.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
};

/// While one is alive, no thread sees the request to stop. For short work that makes what was done safe.
class Uninterruptible {
 public:
  Uninterruptible();
  ~Uninterruptible();
  Uninterruptible(const Uninterruptible&) = delete;
  Uninterruptible& operator=(const Uninterruptible&) = delete;
};

/// Whether a signal has asked the work to stop. It is cheap, and safe on any thread.
bool is_interrupted();

/// What work that stops for a signal fails with.
Error interruption();

/// Throws it if the work is asked to stop. Never call this between sending a commit and recording its
/// outcome, nor in cleanup.
void check_interrupt();

/// Waits, and returns false as soon as the work is asked to stop.
bool wait_unless_interrupted(std::int64_t wait_ms);

/// Ends the process by the signal that asked it to stop, if one did, so that a calling script stops too.
void end_if_interrupted();

}  // namespace icekeel
