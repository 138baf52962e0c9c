#pragma once

// A change feed, reduced to the last change of each key.

#include "edit/merge/changes/unique_keys.h"
#include "edit/merge/changes/winners.h"
#include "rows/batch_store.h"

namespace icekeel::edit {

/// The last change of each key in a feed, sorted by key, in blocks that are read back one at a time.
class LastChanges {
 public:
  /// `schema` is the table's. The arguments must outlive it.
  LastChanges(const Schema& schema, input::Feed& feed, const MergeOptions& options,
              const Resources& resources);

  std::size_t blocks() const { return store_.size(); }
  /// With the table's columns.
  ChangeRows block(std::size_t index) const { return ChangeRows(store_.at(index)); }

  const std::vector<int>& key_ids() const { return key_ids_; }
  /// Call this only if there are blocks.
  const ChangeOrder& order() const { return *order_; }
  std::int64_t rows_read() const { return rows_read_; }
  /// Absent unless the merge follows a source table.
  const std::optional<UniqueKeys>& unique_keys() const { return unique_keys_; }

 private:
  void choose_columns();
  void check_keys_and_deletes(const ChangeRows& changes) const;
  void store(const rows::Batch& winners);

  const Schema& schema_;
  const input::Feed& feed_;
  const MergeOptions& options_;
  query::Expressions expressions_;
  /// The table's columns, all optional, and then those that only the options name.
  Schema read_;
  std::vector<int> key_ids_;
  /// The key ids, and the ids of the top-level columns that contain the keys.
  std::set<int> key_holders_;
  std::optional<ChangeOrder> order_;
  std::optional<UniqueKeys> unique_keys_;
  rows::BatchStore store_;
  std::int64_t rows_read_ = 0;
};

/// The top-level columns that hold the fields with these ids.
std::vector<Field> holders_of(const Schema& schema, const std::vector<int>& ids);

}  // namespace icekeel::edit
