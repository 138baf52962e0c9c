#pragma once

#include <cstdint>

namespace icekeel::inline base {

/// Exponential back-off between the attempts at something. The caller counts the attempts.
struct Backoff {
  std::int64_t first_ms = 0;
  std::int64_t max_ms = 0;
  /// Each delay is this many times the last.
  double growth = 2;
  /// Up to this share of a delay is taken off at random, so that rivals that collided do not wake together.
  double jitter = 0;

  /// The delay after `earlier_waits` others.
  std::int64_t delay_ms(std::int64_t earlier_waits) const;
  /// Waits for that long, and for at least `least_ms`. Returns false as soon as the operation is cancelled,
  /// so a wait that establishes a commit's outcome belongs in an `Uncancellable` scope.
  bool wait(std::int64_t earlier_waits, std::int64_t least_ms = 0) const;
};

}  // namespace icekeel::inline base
