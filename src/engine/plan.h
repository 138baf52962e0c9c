#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "plan/table_plan.h"

namespace icekeel {

/// What to plan. By default it is all that `fix` would do.
struct PlanRequest {
  AnalysisOptions options;
  Scope scope;
  std::optional<std::int64_t> budget_bytes;
  /// Throws for a table that is to be a failure instead of being planned. May be empty.
  std::function<void(const TableAnalysis&)> check;
  /// What will become of expired files, which the costs depend on.
  Disposal disposal = Disposal::wait;
};

/// A plan, and the way to its tables.
struct PreparedPlan {
  Plan plan;
  std::string id;
  /// Loads a step's table as it is at the time of the call.
  std::function<Table(const Step&)> load;
  /// The tables that could not be planned.
  std::vector<TableFailure> failures;
};

PreparedPlan plan_tables(const Engine& engine, std::span<const TableSource> sources, const PlanRequest& request = {});

/// The steps of `whole` that `keeps`, as a plan of their own.
PreparedPlan part_of(const PreparedPlan& whole, const std::function<bool(const Step&)>& keeps);

// Checks for a `PlanRequest`.

/// Refuses a table that was named by a metadata file, since nothing could be committed to it.
void require_current_version(const TableAnalysis& analysis);
/// Also refuses a table that is not ours to change.
void require_writable(const TableAnalysis& analysis);
/// Also refuses one to which `action` may not be done.
void require_action(Action action, const TableAnalysis& analysis);

}  // namespace icekeel
