#include "base/backoff.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "base/cancellation.h"
#include "base/random.h"

namespace icekeel::inline base {

std::int64_t Backoff::delay_ms(std::int64_t earlier_waits) const {
  assert(earlier_waits >= 0 && growth >= 1 && jitter >= 0 && jitter <= 1);
  if (first_ms <= 0 || max_ms <= 0) return 0;
  const double grown = static_cast<double>(first_ms) * std::pow(growth, static_cast<double>(earlier_waits));
  const std::int64_t ceiling =
      grown < static_cast<double>(max_ms) ? static_cast<std::int64_t>(grown) : max_ms;
  const auto spread = static_cast<std::uint64_t>(static_cast<double>(ceiling) * jitter);
  return spread == 0 ? ceiling : ceiling - static_cast<std::int64_t>(random_bits() % spread);
}

bool Backoff::wait(std::int64_t earlier_waits, std::int64_t least_ms) const {
  return wait_unless_cancelled(std::max(delay_ms(earlier_waits), least_ms));
}

}  // namespace icekeel::inline base
