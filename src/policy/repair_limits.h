#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "policy/action.h"

namespace icekeel::policy {

/// A value that overrides one of a table's own settings.
struct Override {
  std::int64_t value = 0;
  /// The flag or policy that set the value. The plan shows it.
  std::string source;
};

/// The limits that flags and the policy put on one table's repairs, other than thresholds.
struct RepairLimits {
  /// The actions that the policy forbids.
  std::set<Action> forbidden;
  /// Partitions that were written to more recently than this are skipped.
  std::optional<std::int64_t> settled_for_ms;
  std::optional<Override> max_snapshot_age_ms;
  std::optional<Override> min_snapshots;
  std::optional<std::int64_t> orphan_min_age_ms;
  /// The whole run's budget. A partition too large for it is reclustered in part.
  std::optional<std::int64_t> budget_bytes;
  /// See `Retention::released`.
  std::set<std::int64_t> released;
};

}  // namespace icekeel::policy
