#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/sql/dialect.h"

namespace icekeel::plan {

/// The engine that a plan's SQL is written for.
struct SqlTarget {
  Dialect dialect = Dialect::spark;
  /// The engine's name for the catalog, if that differs from icekeel's.
  std::optional<std::string> catalog;
  std::int64_t now_ms = 0;
  /// `find_files_at_risk` has looked through the tables' folders for files that are not theirs.
  bool has_searched_folders = false;
};

/// A step as another engine would run it.
struct StepSql {
  /// In order, without semicolons. None if the engine cannot do the step.
  std::vector<std::string> statements;
  /// Where the engine will differ from the plan.
  std::vector<std::string> caveats;
};

/// One for each step of the plan. No statement ever expires more than the plan does.
std::vector<StepSql> to_sql(const Plan& plan, const SqlTarget& target);

// Each engine's statements are written in a file of its own.
StepSql spark_sql(const Step& step, const SqlTarget& target);
StepSql trino_sql(const Step& step, const SqlTarget& target);
/// `expires` says whether the plan expires this table's snapshots, which Athena does along with orphans.
StepSql athena_sql(const Step& step, const SqlTarget& target, bool expires);

/// The step's partitions as predicates. Adds a caveat to `sql` if the predicates select extra partitions.
std::vector<std::string> step_predicates(const Step& step, std::span<const StepPartition> partitions,
                                         Dialect dialect, const std::optional<std::string>& catalog,
                                         StepSql& sql);

}  // namespace icekeel::plan
