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
  /// Generated, or for `crud` deleted and updated.
  std::int64_t rows = 0;
  std::int64_t data_files_added = 0;
  std::int64_t delete_files_added = 0;
  /// The files that `damage` planted, removed or cut short.
  std::vector<std::string> damaged_files;
  /// Unless every commit went through, how the last one ended, and why.
  table::CommitOutcome outcome = table::CommitOutcome::committed;
  std::string reason;
};

/// One step at work on its table.
struct LabTable {
  /// As of the step's latest commit.
  table::Table table;
  const Resources& resources;
  SeededRng rng;
  /// What the generators take for the present.
  std::int64_t now_ms = 0;
  LabResult result;

  /// Counts a commit and moves on to its table. False if it failed, and the run must stop.
  bool record(table::CommitResult commit);
};

}  // namespace icekeel::lab
