#pragma once

// Receipts, and their storage in the state folder.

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

Receipt start_receipt(const plan::Plan& plan, std::string plan_id, std::string command, std::int64_t now_ms);

/// The step as `plan --json` has it, with its status and, unless it is still planned, what happened.
Json to_json(const plan::Step& step, const StepOutcome& outcome);
/// The document of `plan --json`, with those steps.
Json to_json(const plan::Plan& plan, const Receipt& receipt);

/// Replaces any earlier version of the same receipt. Returns its location.
std::string save_receipt(const io::Store& store, const std::string& state, const plan::Plan& plan,
                         const Receipt& receipt);
/// Returns the receipts' locations, newest first.
std::vector<std::string> list_receipts(const io::Store& store, const std::string& state);
/// Throws for a file that is not a receipt, or is from a later release.
Json read_receipt(const io::Store& store, const std::string& location);

}  // namespace icekeel::maintain
