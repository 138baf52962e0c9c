#pragma once

// Turns signals into a stop token for the whole process.

#include <stop_token>

namespace icekeel::inline base {

/// Installs handlers for SIGINT, SIGTERM and SIGHUP. These signals then end the process immediately only if
/// no `InterruptGuard` is alive, or if one of them already arrived a while before. A signal that was ignored
/// at startup stays ignored.
void catch_interrupts();

/// A guard that is held while there is something to clean up or to record. While one exists, a signal only
/// stops `interrupt_token`.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
};

/// Returns the token that is stopped by the first signal that `catch_interrupts` catches.
std::stop_token interrupt_token();

/// Stops that token now if a signal has come. Another thread soon would, but work that polls should not go on
/// meanwhile. It is cheap, and safe on any thread.
void deliver_interrupt();

/// If a signal was caught, ends the process with that signal, so that a calling script stops too.
void end_if_interrupted();

}  // namespace icekeel::inline base
