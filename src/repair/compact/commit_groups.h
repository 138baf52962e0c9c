#pragma once

#include <memory>
#include <string>
#include <vector>

#include "repair/compact/head_files.h"
#include "repair/step.h"
#include "rows/digest.h"
#include "table/write/new_files.h"

namespace icekeel {

/// A group that has been rewritten and proved.
struct ProvedGroup {
  std::vector<ScanTask> inputs;
  std::vector<PlacedFile> outputs;
  /// Removes the outputs, unless a commit keeps them.
  std::unique_ptr<NewFiles> files;
  RowDigest decoded;
  std::int64_t rows = 0;
  std::int64_t copied_bytes = 0;
};

/// Commits, as one snapshot of main, those groups that other writers have left alone since `planned` was read
/// from `table`, and drops the deletes that then apply to nothing. Adds what happened to `result`, and
/// returns the groups that were committed.
std::vector<ProvedGroup> commit_groups(const Table& table, HeadFiles& planned,
                                       std::vector<ProvedGroup> groups, const RepairContext& context,
                                       StepResult& result);

}  // namespace icekeel
