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
  /// Why the group cannot be committed; otherwise empty.
  std::string conflict;
  bool gained_deletes = false;
  /// By output: the rows that have been deleted by position. Empty if there are none at all.
  std::vector<Positions> dead;
  /// The position delete files or vectors that hold those.
  std::vector<table::PlacedFile> deletes;
};

/// A group that has been rewritten and proved.
struct ProvedGroup {
  std::vector<table::ScanTask> inputs;
  /// By input: the rows that were left out.
  std::vector<Positions> dead;
  std::vector<table::PlacedFile> outputs;
  /// Nothing if the rows were sorted, or went to several partitions. `RowMaps` then finds them.
  std::optional<RowOrder> order;
  /// Removes the outputs and their deletes, unless a commit keeps them.
  std::unique_ptr<table::NewFiles> files;
  rows::RowDigest decoded;
  std::int64_t copied_bytes = 0;
  /// How many times these files had been rewritten in vain before.
  int retries = 0;
  ConcurrentChanges concurrent;
};

}  // namespace icekeel::maintain
