#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "policy/action.h"

namespace icekeel::policy {

/// A number that stands in for a table's own setting.
struct Override {
  std::int64_t value = 0;
  /// The flag or policy that it came from, for the plan to name.
  std::string source;
};

/// What flags and the policy say of one table's repairs, beyond its thresholds.
struct RepairLimits {
  /// By the policy.
  std::set<Action> forbidden;
  /// Partitions that were written to more recently than this are left alone.
  std::optional<std::int64_t> settled_for_ms;
  std::optional<Override> max_snapshot_age_ms;
  std::optional<Override> min_snapshots;
  std::optional<std::int64_t> orphan_min_age_ms;
  /// As in `Retention`.
  std::set<std::int64_t> released;
};

}  // namespace icekeel::policy
