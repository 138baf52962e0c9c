#pragma once

#include <cstdint>

namespace icekeel::inline base {

/// Exponential backoff between the attempts of an operation. The caller counts the attempts.
struct Backoff {
  std::int64_t first_ms = 0;
  std::int64_t max_ms = 0;
  /// Each delay is this many times the previous delay.
  double growth = 2;
  /// Up to this fraction of a delay is subtracted at random, so that writers that collided do not retry
  /// together.
  double jitter = 0;

  /// Returns the delay that follows `earlier_waits` earlier delays.
  std::int64_t delay_ms(std::int64_t earlier_waits) const;
  /// Waits for that delay, and for at least `least_ms`. Returns false as soon as the operation is cancelled,
  /// so a wait that establishes a commit's outcome belongs in an `Uncancellable` scope.
  bool wait(std::int64_t earlier_waits, std::int64_t least_ms = 0) const;
};

}  // namespace icekeel::inline base
