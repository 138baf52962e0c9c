#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/analyze.h"
#include "plan/table_plan.h"

namespace icekeel::engine {

/// What to plan. By default it is all that `fix` would do.
struct PlanRequest {
  policy::AnalysisOptions options;
  plan::Scope scope;
  std::optional<std::int64_t> budget_bytes;
  /// Throws for a table that should be reported as a failure instead of being planned. May be empty.
  std::function<void(const analysis::TableAnalysis&)> check;
  /// How expired files will be disposed of, which affects the costs.
  table::Disposal disposal = table::Disposal::wait;
  /// May be empty. It is called from many threads.
  Assumption assume;
};

/// A plan that is ready to run, with a function that loads its tables.
struct PreparedPlan {
  plan::Plan plan;
  std::string id;
  /// Loads a step's table as it is at the time of the call.
  std::function<table::Table(const plan::Step&)> load;
  /// The tables that could not be planned.
  std::vector<table::TableFailure> failures;
};

PreparedPlan plan_tables(const Engine& engine, std::span<const table::TableSource> sources,
                         const PlanRequest& request = {});

/// The steps of `whole` that `keeps`, as a plan of their own.
PreparedPlan part_of(const PreparedPlan& whole, const std::function<bool(const plan::Step&)>& keeps);

// Checks for a `PlanRequest`.

/// Refuses a table that was named by a metadata file, since nothing could be committed to it.
void require_current_version(const analysis::TableAnalysis& analysis);
/// Also refuses a table that icekeel may not write to.
void require_writable(const analysis::TableAnalysis& analysis);
/// Also refuses a table on which `action` is not allowed.
void require_action(policy::Action action, const analysis::TableAnalysis& analysis);

}  // namespace icekeel::engine
