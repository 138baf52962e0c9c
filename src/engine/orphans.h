#pragma once

// What orphan removal needs before it is run, or exported for another engine.

#include "engine/plan.h"
#include "maintain/storage/reachability/listed_files.h"
#include "plan/sql/statements.h"

namespace icekeel::engine {

/// Reads the files of the plan's tables from `file_list`, which is anything that `read_file_list` takes.
std::shared_ptr<const maintain::ListedFiles> read_listed_files(const Engine& engine, const plan::Plan& plan,
                                                               const std::string& file_list);

/// Trino and Athena delete every file in a table's folder that the table does not use. This searches the
/// folders, and marks the steps whose statements would delete a file that icekeel keeps.
void find_files_at_risk(const Engine& engine, PreparedPlan& prepared, plan::SqlTarget& target);

}  // namespace icekeel::engine
