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

/// What is absent is left to earlier rules, and then to the table.
struct PolicyRule {
  std::vector<std::string> patterns;
  Properties thresholds;
  std::optional<std::set<Action>> actions;
  /// It brings `sort_order` with it, even an empty one.
  std::optional<Strategy> strategy;
  std::string sort_order;
  std::optional<std::string> compression;
  std::optional<std::int64_t> settled_for_ms;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> min_snapshots;
  std::optional<std::int64_t> orphan_min_age_ms;
  std::optional<std::int64_t> freshness_ms;
  std::optional<std::vector<Window>> windows;
  std::optional<std::int64_t> repair_every_ms;
};

/// The most that `serve` may rewrite, over all tables, in any span of this length.
struct ByteBudget {
  std::int64_t bytes = 0;
  std::int64_t per_ms = day_ms;
};

struct Policy {
  /// Of two that match a table and set the same thing, the later wins.
  std::vector<PolicyRule> rules;
  std::optional<ByteBudget> budget;
};

/// What a policy says of one table that is left unattended.
struct MaintenancePolicy {
  /// Only those that a rule lists, so a policy that merely sets thresholds starts no repair.
  std::set<Action> actions;
  /// Absent means always.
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

/// `options`, with what they leave open taken from the rules that match `table`.
AnalysisOptions with_policy(AnalysisOptions options, const Policy& policy, const table::TableName& table);

/// The note of a plan that leaves a step out for that reason.
std::string policy_forbids(Action action);

}  // namespace icekeel::policy
