#pragma once

// The record of one run of a plan.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "maintain/executor.h"

namespace icekeel::maintain {

/// The record of one run of a plan: when it ran, and the outcome of each step.
struct Receipt {
  /// Ids sort by time.
  std::string id;
  std::string plan_id;
  /// The command that ran the plan, such as "fix".
  std::string command;
  std::int64_t started_ms = 0;
  /// Absent until the last step has ended, and so permanently if the run was killed.
  std::optional<std::int64_t> finished_ms;
  /// One for each step of the plan.
  std::vector<StepOutcome> outcomes;

  /// The worst status of any step.
  StepStatus status() const;
};

/// Ids start with the time, as in "20260131T054114250Z-9f3a61c2".
std::string new_receipt_id(std::int64_t now_ms);

Receipt start_receipt(const plan::Plan& plan, std::string plan_id, std::string command, std::int64_t now_ms);

/// The step as `plan --json` has it, with its status and, unless it is still planned, what happened.
Json to_json(const plan::Step& step, const StepOutcome& outcome);
/// The document of `plan --json`, with those steps.
Json to_json(const plan::Plan& plan, const Receipt& receipt);

}  // namespace icekeel::maintain
