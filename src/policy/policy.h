#pragma once

// The policy file: thresholds and repair settings by table pattern. docs/maintenance/policy.md describes it.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "policy/analysis_options.h"
#include "policy/thresholds.h"
#include "policy/windows.h"
#include "table/table.h"

namespace icekeel::policy {

/// One rule of a policy: settings for the tables that match its patterns. An absent setting comes from
/// earlier rules, and then from the table's properties.
struct PolicyRule {
  std::vector<std::string> patterns;
  Properties thresholds;
  std::optional<std::set<Action>> actions;
  /// A rule that sets the strategy also sets `sort_order`, even if that is empty.
  std::optional<Strategy> strategy;
  std::string sort_order;
  std::optional<std::string> compression;
  std::optional<std::int64_t> settled_for_ms;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> min_snapshots;
  std::optional<std::int64_t> orphan_min_age_ms;
  std::optional<bool> cleans_metadata;
  std::optional<RowRetention> keep_rows;
  std::optional<std::int64_t> freshness_ms;
  std::optional<std::vector<Window>> windows;
  std::optional<std::int64_t> repair_every_ms;
  std::optional<std::vector<std::string>> query_sources;
};

/// The most bytes that `serve` may rewrite, over all tables, in any period of `per_ms`.
struct ByteBudget {
  std::int64_t bytes = 0;
  std::int64_t per_ms = day_ms;
};

/// A parsed policy file.
struct Policy {
  /// If two rules match a table and set the same key, the later rule wins.
  std::vector<PolicyRule> rules;
  std::optional<ByteBudget> budget;
};

/// The policy's settings for the unattended maintenance of one table by `serve`.
struct MaintenancePolicy {
  /// Only the actions that a rule lists, so a policy that merely sets thresholds starts no repair.
  std::set<Action> actions;
  /// The maintenance windows. Absent means that repairs may run at any time.
  std::optional<std::vector<Window>> windows;
  std::int64_t repair_every_ms = hour_ms;
  std::optional<std::int64_t> freshness_ms;

  std::int64_t open_for_ms(std::int64_t now_ms) const {
    return windows ? policy::open_for_ms(*windows, now_ms) : day_ms;
  }
};

MaintenancePolicy maintenance_of(const Policy& policy, const table::TableName& table);

/// Throws a usage error that names the line at fault.
Policy parse_policy(const std::string& yaml);

/// Returns `options`, with unset values filled in from the rules that match `table`.
AnalysisOptions with_policy(AnalysisOptions options, const Policy& policy, const table::TableName& table);

/// The plan note for a step that is left out because the policy forbids `action`.
std::string policy_forbids(Action action);

}  // namespace icekeel::policy
