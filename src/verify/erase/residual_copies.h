#pragma once

// Finds the copies of rows that remain in storage after a delete.

#include "rows/scan.h"

namespace icekeel::verify {

/// Every place that still holds some deleted rows, or values derived from them.
struct ResidualCopies {
  /// The snapshots with a data file that stores a matching row, deleted or not, a delete file with its
  /// values, or a manifest that keeps its bounds. Oldest first.
  std::vector<const Snapshot*> snapshots;
  /// The branches and tags that point at one of those snapshots, and the branches that have one as an
  /// ancestor.
  std::vector<std::string> refs_at;
  std::vector<std::string> branches_over;
  /// The branches whose heads hold nothing but bounds or partition values, in the entries of removed files.
  std::vector<std::string> branches_with_bounds;
  /// The snapshots' manifests that have such entries.
  std::vector<std::string> manifests;
  /// The delete files in the head of `main` that hold matching keys, that the filter cannot be evaluated on,
  /// or that carry copies of rows.
  std::vector<std::string> equality_deletes;

  /// The other branches whose heads have such files.
  std::vector<std::string> branches_with_keys;
  /// Filter columns that reuse the name of a dropped column. Old files store the dropped column too, and it
  /// is not searched.
  std::vector<std::string> reused_names;

  /// Files that hold the rows, and that no expiry removes, since they lie outside the table's folders.
  std::vector<std::string> outside;

  /// A quarantined file that holds the rows.
  struct Quarantined {
    std::string record_id;
    std::string held_at;
  };
  std::vector<Quarantined> quarantined;

  /// An unreferenced file that holds the rows, or could not be searched.
  struct Orphan {
    std::string location;
    std::int64_t modified_ms = 0;
    /// `icekeel orphans` would remove the file, once it is old enough.
    bool is_removable = false;
  };
  /// Files under the table's folders that nothing names, and that hold the rows or could not be searched.
  std::vector<Orphan> orphans;
  /// Files that could not be searched, and so may hold the rows.
  std::vector<Error> unreadable;
  /// Whether the bucket is versioned. Absent if unknown.
  std::optional<bool> keeps_versions;
};

/// Reads each file of a snapshot that the filter might match, and every other file in the quarantine and
/// under the table's folders, once.
ResidualCopies find_residual_copies(const table::Table& table, const Predicate& filter,
                                    const rows::SqlEvaluator& evaluate_sql, const Resources& resources);

}  // namespace icekeel::verify
