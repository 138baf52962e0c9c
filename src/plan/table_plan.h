#pragma once

#include <optional>
#include <set>
#include <unordered_set>

#include "plan/plan.h"
#include "plan/planners/compact.h"

namespace icekeel::plan {

/// What one table's playbook may include.
struct Scope {
  std::set<policy::Action> actions{std::from_range, policy::all_actions()};
  /// Partitions that were written to more recently than this are left alone.
  std::optional<std::int64_t> settled_for_ms;
  bool has_budget = false;
  /// Work that a service already does for the table is planned all the same.
  bool includes_managed = false;
  /// Partitions, by position in the census, that a budget has ruled out.
  std::unordered_set<std::uint32_t> unaffordable_compactions;
  std::unordered_set<std::uint32_t> unaffordable_delete_compactions;

  /// Whether the partition has settled, and is not ruled out for `action`.
  PartitionFilter filter(const analysis::TableAnalysis& analysis, policy::Action action) const;
};

/// The steps that a table needs, each forecast from the state that the ones before it leave.
/// A healthy table needs none.
Plan plan_table(const analysis::TableAnalysis& analysis, const Scope& scope);

}  // namespace icekeel::plan
