#pragma once

// What the steps of a lab run share.

#include <cstdint>
#include <string>
#include <vector>

#include "lab/spec.h"
#include "rows/scan.h"
#include "table/write/snapshot_change.h"

namespace icekeel::lab {

/// What one step did.
struct LabResult {
  std::int64_t commits = 0;
  /// The rows generated, or for `crud` the rows deleted and updated.
  std::int64_t rows = 0;
  std::int64_t data_files_added = 0;
  std::int64_t delete_files_added = 0;
  /// The files that `damage` planted, removed or cut short.
  std::vector<std::string> damaged_files;
  /// If a commit did not succeed, its outcome and the reason.
  table::CommitOutcome outcome = table::CommitOutcome::committed;
  std::string reason;
};

/// The table that a lab step is working on, with the step's state.
struct LabTable {
  /// The table as of the step's latest commit.
  table::Table table;
  const Resources& resources;
  SeededRng rng;
  /// The time that the generators use as the present.
  std::int64_t now_ms = 0;
  LabResult result;

  /// Counts a commit, and updates `table` to its result. Returns false if the commit failed, and the run must
  /// stop.
  bool record(table::CommitResult commit);
};

}  // namespace icekeel::lab
