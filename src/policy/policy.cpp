#include "policy/policy.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace icekeel::policy {
namespace {

bool matches(const PolicyRule& rule, const table::TableName& table) {
  // A table that is named by its path also matches as its last two folders, so a rule that protects db.table
  // still applies.
  const std::string name = to_string(table.id);
  return std::ranges::any_of(rule.patterns, [&](const std::string& pattern) {
    return glob_matches(pattern, table.text) || glob_matches(pattern, name) ||
           name.starts_with(pattern + ".");
  });
}

void fill_limits(RepairLimits& limits, const PolicyRule& rule) {
  const auto from_policy = [](std::int64_t value) { return Override{value, "the policy"}; };
  if (!limits.settled_for_ms) limits.settled_for_ms = rule.settled_for_ms;
  if (!limits.orphan_min_age_ms) limits.orphan_min_age_ms = rule.orphan_min_age_ms;
  if (!limits.cleans_metadata) limits.cleans_metadata = rule.cleans_metadata;
  if (!limits.keep_rows) limits.keep_rows = rule.keep_rows;
  if (!limits.min_snapshots) limits.min_snapshots = rule.min_snapshots.transform(from_policy);
  if (!limits.max_snapshot_age_ms)
    limits.max_snapshot_age_ms = rule.max_snapshot_age_ms.transform(from_policy);
}

}  // namespace

AnalysisOptions with_policy(AnalysisOptions options, const Policy& policy, const table::TableName& table) {
  std::optional<std::set<Action>> allowed;
  // The first value to be set is kept, so go backwards to let later rules win.
  for (const PolicyRule& rule : std::views::reverse(policy.rules)) {
    if (!matches(rule, table)) continue;
    options.threshold_overrides.insert(rule.thresholds.begin(), rule.thresholds.end());
    fill_limits(options.limits, rule);
    if (!allowed) allowed = rule.actions;
    if (options.query_sources.empty() && rule.query_sources) options.query_sources = *rule.query_sources;
    if (options.compact.compression.empty()) options.compact.compression = rule.compression.value_or("");
    if (rule.strategy && !std::exchange(options.has_strategy, true)) {
      options.has_policy_strategy = true;
      options.compact.strategy = *rule.strategy;
      options.compact.sort_order = rule.sort_order;
    }
  }
  if (auto& keep = options.limits.keep_rows) {
    keep->is_exact = keep->is_exact || options.limits.expires_rows_exactly;
    keep->max_share = options.limits.max_expired_share.value_or(keep->max_share);
  }
  for (const Action action : all_actions()) {
    if (allowed && !allowed->contains(action)) options.limits.forbidden.insert(action);
  }
  return options;
}

MaintenancePolicy maintenance_of(const Policy& policy, const table::TableName& table) {
  MaintenancePolicy maintenance;
  for (const PolicyRule& rule : policy.rules) {
    if (!matches(rule, table)) continue;
    if (rule.actions) maintenance.actions = *rule.actions;
    if (rule.windows) maintenance.windows = rule.windows;
    if (rule.repair_every_ms) maintenance.repair_every_ms = *rule.repair_every_ms;
    if (rule.freshness_ms) maintenance.freshness_ms = rule.freshness_ms;
  }
  return maintenance;
}

std::optional<double> parse_share(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const auto share =
      parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0))).transform([&](double number) {
        return is_percent ? number / 100 : number;
      });
  return share > 0 && share <= 1 ? share : std::nullopt;
}

std::string policy_forbids(Action action) {
  return fmt::format("The policy does not allow {}.", to_string(action));
}

}  // namespace icekeel::policy
