#pragma once

// Undoing one commit by a new one, which deletes the rows that it inserted and writes those that it deleted.
// Old files are never added again, since Java's expiry deletes a file once it has been marked DELETED.

#include <map>
#include <optional>
#include <set>

#include "base/mutex.h"
#include "edit/rows/row_change.h"
#include "rows/changes/row_diff.h"
#include "table/history/file_changes.h"

namespace icekeel::edit {

/// The summary key that names the snapshot which a commit reverts.
constexpr const char* reverted_key = "icekeel.reverted-snapshot-id";

/// A later commit that stands in the way of a revert.
struct RevertConflict {
  const Snapshot* commit = nullptr;
  /// A clause, such as "changed rows that it wrote".
  std::string reason;
};

/// A revert that has found its rows, and has not yet written anything. The table must outlive it.
class PlannedRevert {
 public:
  /// `key_ids` identify a row, besides any key that the table shows. Throws unless the snapshot and its
  /// parent are in the history of the table's branch.
  PlannedRevert(const table::Table& table, const Snapshot& snapshot, const std::vector<int>& key_ids,
                const Resources& resources);

  /// If there are any, the revert must not be committed.
  const std::vector<RevertConflict>& conflicts() const { return conflicts_; }
  std::int64_t rows_to_delete() const { return std::ssize(inserted_); }
  std::int64_t rows_to_restore() const { return deleted_rows_; }

  RowChangeResult commit();

 private:
  /// A commit after the reverted one.
  struct LaterCommit {
    const Snapshot* snapshot = nullptr;
    table::FileChanges files;
  };
  /// For each set of key columns, the sorted hashes of the keys of the rows to restore.
  using RestoredKeys = std::map<std::vector<int>, std::vector<std::uint64_t>>;

  void read_changes(const std::function<void(const rows::Batch&, rows::RowChange)>& visit) const;
  std::vector<LaterCommit> commits_after(const table::Table& table, const Snapshot* head,
                                         std::int64_t id) const;
  RestoredKeys restored_keys(std::span<const LaterCommit> later) const;
  std::vector<RevertConflict> find_conflicts(const table::Table& table,
                                             std::span<const LaterCommit> later) const;
  std::string conflict_with(const table::Table& table, const LaterCommit& later,
                            const RestoredKeys& keys) const;
  RowSearch search(std::span<const LaterCommit> later);

  const table::Table& table_;
  const Snapshot& snapshot_;
  std::vector<int> key_ids_;
  const Resources& resources_;
  Schema schema_;
  /// The table's columns and, in version 3, `_row_id`.
  Schema written_;

  std::set<std::string> added_paths_;
  std::set<std::pair<int, PartitionKey>> emptied_partitions_;
  rows::FileTraits traits_;
  std::optional<rows::RowDiff> changes_;
  /// The sorted hashes of the rows that the commit inserted.
  std::vector<Hash128> inserted_;
  std::int64_t deleted_rows_ = 0;
  std::vector<RevertConflict> conflicts_;

  Mutex mutex_;
  /// For the first of each run of equal hashes in `inserted_`: how many such rows the search has found.
  std::vector<std::uint32_t> found_ GUARDED_BY(mutex_);
  std::optional<Targets> targets_;
};

}  // namespace icekeel::edit
