#pragma once

#include <optional>
#include <set>
#include <unordered_set>

#include "plan/plan.h"
#include "plan/planners/compact.h"

namespace icekeel::plan {

/// The actions and partitions that one table's plan may include.
struct Scope {
  std::set<policy::Action> actions{std::from_range, policy::all_actions()};
  /// Partitions that were written to more recently than this are skipped.
  std::optional<std::int64_t> settled_for_ms;
  bool has_budget = false;
  /// Plan even the work that a managed service already does for the table.
  bool includes_managed = false;
  /// The command is for one action, so a table on which that action cannot run is a failure.
  bool is_required = false;
  /// The partitions that a budget has excluded, as indexes into `ManifestStats::partitions`.
  std::unordered_set<std::uint32_t> unaffordable_compactions;
  std::unordered_set<std::uint32_t> unaffordable_delete_compactions;

  /// Accepts the partitions that have settled, and that the budget does not exclude for `action`.
  PartitionFilter filter(const analysis::TableAnalysis& analysis, policy::Action action) const;
};

/// Plans the steps that a table needs. Each is forecast from the state that the earlier steps leave. A
/// healthy table gets no steps.
Plan plan_table(const analysis::TableAnalysis& analysis, const Scope& scope);

}  // namespace icekeel::plan
