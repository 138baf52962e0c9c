#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "policy/action.h"

namespace icekeel::policy {

/// A value that overrides one of a table's own settings.
struct Override {
  std::int64_t value = 0;
  /// The flag or policy that set the value. The plan shows it.
  std::string source;
};

/// How long rows are kept, by the time in one of their columns.
struct RowRetention {
  std::string column;
  std::int64_t for_ms = 0;
  /// Old rows go even from a file that also has newer ones.
  bool is_exact = false;
  /// A run that would take more than this share of the table's rows is refused.
  double max_share = 0.25;
};

/// Parses a share of a table, such as "0.5" or "50%".
std::optional<double> parse_share(std::string_view text);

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
  /// Expiry also drops the schemas and partition specs that nothing uses.
  std::optional<bool> cleans_metadata;

  /// Absent unless rows are to expire.
  std::optional<RowRetention> keep_rows;
  /// These two override the policy's `keep_rows`.
  bool expires_rows_exactly = false;
  std::optional<double> max_expired_share;

  /// Set by `analyze`, which computes statistics that the table does not have yet. Empty means every
  /// top-level column that can be sketched.
  std::optional<std::vector<std::string>> analyzed_columns;
};

}  // namespace icekeel::policy
