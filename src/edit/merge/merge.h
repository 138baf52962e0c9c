#pragma once

#include "base/mutex.h"
#include "edit/merge/outcomes.h"

namespace icekeel::edit {

/// A merge that has found its matching rows, and has not yet written anything. The constructor's arguments
/// must outlive it.
///
/// A change replaces or deletes every row with its key, unless the table has received a later change. A
/// change that matches no row is inserted. In format version 3, an updated row keeps its row id.
class PlannedMerge {
 public:
  PlannedMerge(const Destination& destination, input::Feed& feed, MergeOptions options,
               std::optional<WriteMode> mode, const Resources& resources);

  const MergeCounts& counts() const { return counts_; }
  std::int64_t changes_read() const { return changes_.rows_read(); }
  WriteMode mode() const { return rules_.mode; }
  const Targets& targets() const { return targets_; }

  RowChangeResult commit();

 private:
  /// The blocks of changes whose keys fit in memory together.
  struct KeyPass;

  RowSearch search();
  std::vector<bool> partial_rows(const ChangeRows& block) const;
  void inspect_block(const ChangeRows& block);
  void refuse_if_gone_backwards() const;
  void refuse_second_rows(const ChangeRows& block, std::span<const RowMatch> matches) const;
  void search_in_passes(const std::function<void(const Predicate&)>& pass);
  void match(const rows::Batch& batch, rows::RowMask& mask);
  void resolve(std::size_t first_block, std::size_t end_block, std::span<const std::uint64_t> key_hashes);

  const Destination& destination_;
  const Schema& schema_;
  input::Feed& feed_;
  MergeOptions options_;
  const Resources& resources_;
  RowChangeRules rules_;
  LastChanges changes_;
  /// Both are set only if there are changes.
  std::optional<MergeRecord> record_;
  std::optional<ChangeClassifier> classifier_;
  /// By block and row: Debezium left out some of the change's values.
  std::vector<std::vector<bool>> is_partial_;
  /// Some change needs its row's values: to keep one, or to see whether it would change any.
  bool reads_whole_rows_ = false;
  /// Every change is before the latest that an earlier merge applied.
  bool is_behind_ = true;
  /// The columns that the search reads.
  Schema searched_;
  const KeyPass* key_pass_ = nullptr;
  Mutex mutex_;
  std::vector<RowMatch> matches_ GUARDED_BY(mutex_);
  rows::BatchStore old_rows_ GUARDED_BY(mutex_);
  /// Later searches only look for conflicts.
  bool is_resolved_ = false;
  std::size_t keys_resolved_ = 0;
  /// For each block of changes: the rows to write, and their ids.
  rows::BatchStore outcomes_;
  MergeCounts counts_;
  Targets targets_;
};

}  // namespace icekeel::edit
