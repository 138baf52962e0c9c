#include "lab/lab_table.h"

namespace icekeel::lab {

bool LabTable::record(table::CommitResult commit) {
  result.outcome = commit.outcome;
  result.reason = std::move(commit.reason);
  if (commit.outcome != table::CommitOutcome::committed) return false;
  table = std::move(commit.table);
  if (const Snapshot* snapshot = table.metadata.find_snapshot(commit.snapshot_id)) {
    ++result.commits;
    result.data_files_added += snapshot->summary_count("added-data-files").value_or(0);
    result.delete_files_added += snapshot->summary_count("added-delete-files").value_or(0);
  }
  return true;
}

}  // namespace icekeel::lab
