#pragma once

// What each change comes to, once the table has been searched for its key.

#include "edit/merge/change_classifier.h"
#include "edit/merge/changes/changes.h"

namespace icekeel::edit {

/// How many rows a merge inserted, updated and deleted, and how many changes it skipped.
struct MergeCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  /// Changes that were skipped because the table has received a later change.
  std::int64_t late = 0;
  /// Changes that the table has already received.
  std::int64_t repeated = 0;
};

/// A row of the table that has the key of a change.
struct RowMatch {
  std::int64_t change = 0;
  /// -1 for none.
  std::int64_t row_id = -1;
  /// Where the row's values are among the old rows, if they are needed.
  std::int32_t old_batch = -1;
  std::int32_t old_row = 0;
  ChangeVerdict verdict = ChangeVerdict::apply;
};

/// The state that `resolve_block` reads and updates. Everything that it refers to must outlive it.
struct OutcomeContext {
  const std::vector<Field>& fields;
  const MergeOptions& options;
  const input::Feed& feed;
  const ChangeClassifier& classifier;
  const rows::BatchStore& old_rows;
  MergeRecord& record;
  MergeCounts& counts;
};

/// Returns the rows to write for a block of changes, each with its row id after its columns. `key_hashes` has
/// one hash for each change. `matches` are sorted, and number the changes from the start of the block. Each
/// change is counted and remembered. Throws for an ambiguous change that would alter the table.
rows::Batch resolve_block(const ChangeRows& block, std::span<const std::uint64_t> key_hashes,
                          std::span<const RowMatch> matches, const OutcomeContext& context);

}  // namespace icekeel::edit
