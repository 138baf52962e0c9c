#pragma once

// Runs a plan. Every repair command comes through here.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "maintain/step.h"

namespace icekeel::maintain {

/// The result of one step, with its duration.
struct StepOutcome {
  StepResult result{.status = StepStatus::planned};
  std::int64_t duration_ms = 0;
  /// Removed files were to be quarantined, not deleted at once.
  bool uses_quarantine = false;
};

/// The callbacks and context that the executor needs to run a plan.
struct Execution {
  /// Loads the current version of the step's table. It is called before every step.
  std::function<table::Table(const plan::Step& step)> load;
  RepairContext context;
  /// Called as each step ends, with its position in the plan.
  std::function<void(std::size_t step, const StepOutcome& outcome)> on_end;
};

/// Throws unless `table` is the one that `step` was planned for.
void check_same_table(const plan::Step& step, const table::Table& table);

/// Runs the steps in order. After a step fails, or its outcome is unknown, the table's remaining steps are
/// skipped, so nothing is deleted from a table that may differ from the plan. Other tables continue.
void execute(const plan::Plan& plan, const Execution& execution);

}  // namespace icekeel::maintain
