#pragma once

// A plan's compactions, as tasks for other machines.

#include "engine/engine.h"
#include "maintain/tasks.h"

namespace icekeel::engine {

/// Calls `take` with each task, in its stored form. Returns the tables that could not be split.
std::vector<table::TableFailure> split_plan(const Engine& engine, const plan::SavedPlan& saved,
                                            std::int64_t task_bytes, const std::function<void(Json)>& take);

/// Rewrites and verifies the task's groups, and commits nothing. Returns the result, in its stored form.
Json run_worker_task(const Engine& engine, const maintain::Task& task);

/// Reads a local file of such results, one to a line.
std::vector<Json> read_task_results(const std::string& path, const std::string& plan_id);

}  // namespace icekeel::engine
