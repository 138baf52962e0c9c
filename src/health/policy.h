#pragma once

// The policy file: thresholds and repair settings by table pattern. docs/policy.md describes it.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "health/survey.h"

namespace icekeel {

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
};

struct Policy {
  /// Of two that match a table and set the same thing, the later wins.
  std::vector<PolicyRule> rules;
};

/// Throws a usage error that names the line at fault.
Policy parse_policy(const std::string& yaml);

/// `options`, with what they leave open taken from the rules that match `table`.
SurveyOptions with_policy(SurveyOptions options, const Policy& policy, const TableName& table);

/// The note of a plan that leaves a step out for that reason.
std::string policy_forbids(Action action);

}  // namespace icekeel
