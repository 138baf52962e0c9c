#pragma once

// Test helpers for repairs that run concurrently with other writers.

#include "io/location.h"
#include "maintain/step.h"
#include "plan/table_plan.h"
#include "support/row_table.h"

namespace icekeel {

/// A repair of a RowTable that is planned first and run later, so that other writers can commit in between.
struct Repairing {
  Repairing(const RowTable& rows, const policy::CompactOptions& options,
            policy::Action action = policy::Action::compact)
      : table(rows.now()), context{.resources = rows.resources()} {
    const policy::AnalysisOptions analysis_options{.threshold_overrides = {{"min-input-files", "2"}},
                                                   .compact = options};
    steps = plan::plan_table(analysis::analyze_table(table, analysis_options, {context.resources}),
                             {.actions = {action}})
                .steps;
  }

  /// Runs on the table as it was when planned, so every commit since then is concurrent with the repair.
  maintain::StepResult run() const {
    return (steps.at(0).action == policy::Action::compact
                ? maintain::run_compact
                : maintain::run_compact_deletes)(steps.at(0), table, context);
  }

  table::Table table;
  maintain::RepairContext context;
  std::vector<plan::Step> steps;
};

inline int count_files(const RowTable& table, FileContent content) {
  int count = 0;
  for (const auto& [path, entry] : table.scratch().live()) count += entry.file.content == content ? 1 : 0;
  return count;
}

inline int count_stored(const RowTable& table, std::string_view extension = ".parquet") {
  int count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(*io::local_path(table.now().metadata.location))) {
    count += entry.path().extension() == extension ? 1 : 0;
  }
  return count;
}

inline edit::Statement merge_on_read(std::string where) {
  return {.where = std::move(where), .options = {.mode = edit::WriteMode::merge_on_read}};
}

inline void upsert_by_equality(const RowTable& table, const Rows& rows) {
  lab::upsert_like_flink(table.now(), {"id"}, RowTable::batch_of(rows), table.resources());
}

inline const policy::CompactOptions copying{.copy_bytes = 1};

}  // namespace icekeel
