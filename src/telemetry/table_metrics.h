#pragma once

// What is kept of a table between refreshes. `ManifestStats` is not kept, so memory grows with partitions and
// not with files.

#include <optional>
#include <set>

#include "diagnosis/diagnosis.h"
#include "engine/planner.h"
#include "replica/replicate.h"

namespace icekeel::telemetry {

/// The minimum, maximum and mean of some integers.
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

/// The diagnosis and metrics of one table, from its last analysis.
struct TableMetrics {
  diagnosis::Diagnosis diagnosis;
  /// Only for the report. The draft has no file groups, so it cannot be run.
  engine::DraftPlan draft;
  table::TableFolders folders;
  Backlog backlog;
  std::int64_t analyzed_ms = 0;
  std::int64_t files_under_target = 0;
  /// These two cover both data and delete files.
  std::optional<Spread> file_records;
  std::optional<Spread> file_bytes;
  /// The current snapshot's summary.
  Properties summary;
  /// Unknown if the quarantine cannot be read.
  std::optional<std::int64_t> quarantined_bytes;
  /// The earliest time at which an existing snapshot or quarantined file is due for deletion. It may be in
  /// the past.
  std::optional<std::int64_t> deletion_due_ms;
  bool is_replica = false;
};

/// Without a `planner`, the draft is empty.
TableMetrics measure_table(analysis::TableAnalysis analysis, const Invocation& invocation,
                           engine::Planner* planner);

/// The metrics that are expensive to collect, since they need a listing or a read of every manifest.
struct StorageScan {
  std::int64_t taken_ms = 0;
  std::optional<table::Tally> orphans;
  std::optional<double> scan_plan_seconds;
};

/// What cannot be measured is left unknown, with a warning. With `shares_folder`, orphans are not counted.
StorageScan scan_storage(const table::Table& table, std::int64_t orphan_min_age_ms, bool shares_folder,
                         const Resources& resources);

}  // namespace icekeel::telemetry
