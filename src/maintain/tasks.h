#pragma once

// A compaction in parts, for other machines. docs/reference/stored-formats.md gives the formats.

#include <string>
#include <vector>

#include "maintain/step.h"
#include "plan/saved_plan.h"

namespace icekeel::maintain {

/// Tasks that each read about `task_bytes`, and never less than a group. They are for `table` as it now is.
std::vector<Json> split_step(const plan::Step& step, const table::Table& table, const plan::SavedPlan& whole,
                             std::int64_t task_bytes);

struct Task {
  std::string plan_id;
  std::string metadata_location;
  /// Of one step.
  plan::SavedPlan part;
};
Task parse_task(std::string_view text);

/// Rewrites and proves its groups, and commits nothing. Returns what `parse_task_result` takes.
Json run_task(const Task& task, const std::shared_ptr<const io::Store>& store, const RepairContext& context);

/// Throws if it has been changed, or is for another plan.
Json parse_task_result(std::string_view text, const std::string& plan_id);

}  // namespace icekeel::maintain
