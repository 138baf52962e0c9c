#pragma once

#include <mutex>

#include "edit/load/destination.h"
#include "edit/merge/changes.h"

namespace icekeel {

struct MergeCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  /// Changes that the table's row is already later than.
  std::int64_t late = 0;
};

/// A merge whose rows have been found, and nothing yet written. Its arguments must outlive it.
///
/// A change replaces or deletes every row with its key, unless that row is later by the order. One that finds
/// no row is inserted. In version 3 an updated row keeps its id.
class PlannedMerge {
 public:
  PlannedMerge(const Destination& destination, Feed& feed, const MergeOptions& options,
               std::optional<WriteMode> mode, const RowResources& resources);

  const MergeCounts& counts() const { return counts_; }
  std::int64_t changes_read() const { return changes_.rows_read(); }
  WriteMode mode() const { return rules_.mode; }
  const Targets& targets() const { return targets_; }

  RowChangeResult commit(const CommitContext& context);

 private:
  /// The blocks of changes whose keys fit in memory together.
  struct Share;
  /// A row of the table that has the key of a change.
  struct Match {
    std::int64_t change = 0;
    /// -1 for none.
    std::int64_t row_id = -1;
    bool is_later = false;
  };

  RowSearch search();
  void search_in_shares(const std::function<void(const Predicate&)>& pass);
  void match(const Batch& batch, RowMask& mask);
  void resolve(std::size_t first_block, std::size_t end_block);

  const Destination& destination_;
  const Schema& schema_;
  Feed& feed_;
  const RowResources& resources_;
  RowChangeRules rules_;
  LastChanges changes_;
  /// The columns that the search reads.
  Schema searched_;
  const Share* share_ = nullptr;
  std::mutex mutex_;
  std::vector<Match> matches_;
  /// Later searches only look for conflicts.
  bool is_resolved_ = false;
  /// For each block of changes: the index and the row id of each row to write.
  BatchStore outcomes_;
  MergeCounts counts_;
  Targets targets_;
};

}  // namespace icekeel
