#include "plan/plan.h"

#include <algorithm>
#include <utility>

namespace icekeel::plan {

std::int64_t ExpiryStep::covering_age_ms(std::int64_t now_ms) const {
  // The branch head is kept whatever its age, so the age must cover it only if older snapshots are kept too.
  std::optional<std::int64_t> from_ms = expiry.keep_from_ms;
  if (retention.min_snapshots > 1 && expiry.time_travel_after_ms) {
    from_ms = std::min(from_ms.value_or(*expiry.time_travel_after_ms), *expiry.time_travel_after_ms);
  }
  return from_ms ? std::max(retention.max_age_ms, now_ms - *from_ms + day_ms) : retention.max_age_ms;
}

void Plan::append(Plan other) {
  if (cost_assumptions.empty()) cost_assumptions = std::move(other.cost_assumptions);
  std::ranges::move(other.steps, std::back_inserter(steps));
  std::ranges::move(other.notes, std::back_inserter(notes));
}

std::int64_t Plan::bytes_read() const {
  std::int64_t bytes = 0;
  for (const Step& step : steps) bytes = std::min(bytes + step.forecast.bytes_read, 2 * limits::magnitude);
  return bytes;
}

std::int64_t Plan::bytes_freed() const {
  std::int64_t bytes = 0;
  for (const Step& step : steps)
    bytes = std::min(bytes + step.forecast.bytes_freed.value_or(0), 2 * limits::magnitude);
  return bytes;
}

}  // namespace icekeel::plan
