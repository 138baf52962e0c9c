#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "maintain/compact/rewrite/row_order.h"
#include "rows/digest.h"
#include "table/scan_planner.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

/// What other writers have done to a group's inputs since they were read.
struct ConcurrentChanges {
  /// Why the group cannot be committed; empty if it can.
  std::string conflict;
  bool gained_deletes = false;
  /// For each output, the rows that were concurrently deleted by position. Empty if there are none at all.
  std::vector<Positions> dead;
  /// The new position delete files or deletion vectors for those rows.
  std::vector<table::PlacedFile> deletes;
};

/// A file group that has been rewritten and verified, and is ready to commit.
struct VerifiedGroup {
  std::vector<table::ScanTask> inputs;
  /// For each input, the deleted rows that the rewrite left out.
  std::vector<Positions> dead;
  std::vector<table::PlacedFile> outputs;
  /// Absent if the rows were sorted, or went to several partitions. `RowMaps` then maps them.
  std::optional<RowOrder> order;
  /// Removes the outputs and their deletes, unless a commit keeps them.
  std::unique_ptr<table::NewFiles> files;
  rows::RowDigest decoded;
  std::int64_t copied_bytes = 0;
  /// How many earlier rewrites of these files ended in a conflict.
  int retries = 0;
  ConcurrentChanges concurrent;
};

}  // namespace icekeel::maintain
