#pragma once

// Carries out a plan. Every repair command comes through here.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "maintain/step.h"

namespace icekeel::maintain {

struct StepOutcome {
  StepResult result{.status = StepStatus::planned};
  std::int64_t duration_ms = 0;
  /// Files that leave storage were to wait in quarantine, not to be deleted at once.
  bool uses_quarantine = false;
};

struct Execution {
  /// The step's table as it now is. It is called before every step.
  std::function<table::Table(const plan::Step& step)> load;
  RepairContext context;
  /// Called as each step ends, with its position in the plan.
  std::function<void(std::size_t step, const StepOutcome& outcome)> on_end;
};

/// Throws unless `table` is the one that `step` was planned for.
void check_same_table(const plan::Step& step, const table::Table& table);

/// Runs the steps in order. After one that fails, or whose outcome is unknown, the rest of its table's are
/// skipped, so nothing is deleted from a table that may not be as the plan believes. Other tables go on.
void execute(const plan::Plan& plan, const Execution& execution);

}  // namespace icekeel::maintain
