#pragma once

// Splits a compaction into tasks for other machines. docs/reference/stored-formats.md gives the formats.

#include <string>
#include <vector>

#include "maintain/step.h"
#include "plan/saved_plan.h"

namespace icekeel::maintain {

/// Returns tasks that each read about `task_bytes`, and at least one file group. They refer to the current
/// version of `table`.
std::vector<Json> split_step(const plan::Step& step, const table::Table& table, const plan::SavedPlan& whole,
                             std::int64_t task_bytes);

/// A share of a compaction, for one worker to rewrite.
struct Task {
  std::string plan_id;
  std::string metadata_location;
  /// A plan of one step.
  plan::SavedPlan part;
};
Task parse_task(std::string_view text);

/// Rewrites and verifies the task's groups, and commits nothing. Returns the input of `parse_task_result`.
Json run_task(const Task& task, const std::shared_ptr<const io::Store>& store, const RepairContext& context);

/// Throws if the result has been modified, or is for another plan.
Json parse_task_result(std::string_view text, const std::string& plan_id);

}  // namespace icekeel::maintain
