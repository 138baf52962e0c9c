#pragma once

// A compaction in parts, for other machines. docs/reference/stored-formats.md gives the formats.

#include <string>
#include <vector>

#include "plan/saved_plan.h"
#include "maintain/step.h"

namespace icekeel {

/// Tasks that each read about `task_bytes`, and never less than a group. They are for `table` as it now is.
std::vector<Json> split_step(const Step& step, const Table& table, const SavedPlan& whole,
                             std::int64_t task_bytes);

struct Task {
  std::string plan_id;
  std::string metadata_location;
  /// Of one step.
  SavedPlan part;
};
Task parse_task(std::string_view text);

/// Rewrites and proves its groups, and commits nothing. Returns what `parse_task_result` takes.
Json run_task(const Task& task, const std::shared_ptr<const Store>& store, const RepairContext& context);

/// Throws if it has been changed, or is for another plan.
Json parse_task_result(std::string_view text, const std::string& plan_id);

}  // namespace icekeel
