#pragma once

// What is kept of a table between refreshes. Its census is not, so memory follows partitions and not files.

#include <optional>
#include <set>

#include "diagnosis/diagnosis.h"
#include "engine/planner.h"
#include "replica/replicate.h"

namespace icekeel::telemetry {

/// Of some whole numbers.
struct Spread {
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t mean = 0;
};

/// The work that the table needs, whatever a policy allows.
struct Backlog {
  std::set<policy::Action> actions;
  std::int64_t bytes = 0;
  /// How many fewer data files, delete files and manifests there would be.
  std::int64_t files_saved = 0;
};

struct TableMetrics {
  diagnosis::Diagnosis diagnosis;
  /// For the report: it has no file groups, so it cannot be run.
  engine::DraftPlan draft;
  table::TableFolders folders;
  Backlog backlog;
  std::int64_t analyzed_ms = 0;
  std::int64_t files_under_target = 0;
  /// Over data and delete files.
  std::optional<Spread> file_records;
  std::optional<Spread> file_bytes;
  /// The current snapshot's.
  Properties summary;
  /// Unknown if the quarantine cannot be read.
  std::optional<std::int64_t> quarantined_bytes;
  /// When the first snapshot or quarantined file that is still there should have gone, or will have to.
  std::optional<std::int64_t> deletion_due_ms;
  bool is_replica = false;
};

/// Without a `planner`, the draft is empty.
TableMetrics measure_table(analysis::TableAnalysis analysis, const Invocation& invocation,
                           engine::Planner* planner);

/// What takes a listing, or every manifest, to find out.
struct StorageScan {
  std::int64_t taken_ms = 0;
  std::optional<table::Tally> orphans;
  std::optional<double> scan_plan_seconds;
};

/// What cannot be measured is left unknown, with a warning. With `shares_folder`, orphans are.
StorageScan scan_storage(const table::Table& table, std::int64_t orphan_min_age_ms, bool shares_folder,
                         const Resources& resources);

}  // namespace icekeel::telemetry
