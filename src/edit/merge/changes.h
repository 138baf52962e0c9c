#pragma once

// A change feed, reduced to the last change of each key.

#include "edit/merge/change_order.h"
#include "edit/merge/options.h"
#include "input/feed.h"
#include "rows/batch_store.h"
#include "rows/keys.h"
#include "rows/sort/sort_keys.h"

namespace icekeel {

/// The last changes, in order of key, in blocks that are read back one at a time.
class LastChanges {
 public:
  /// `schema` is the table's, and must outlive it. Throws if a key comes twice and there is no order.
  LastChanges(const Schema& schema, Feed& feed, const MergeOptions& options, const RowResources& resources);

  struct Block {
    /// The table's columns.
    Batch rows;
    RowMask is_delete;
  };
  std::size_t blocks() const { return store_.size(); }
  Block block(std::size_t index) const;

  const std::vector<int>& key_ids() const { return key_ids_; }
  /// Only if there are blocks.
  const ChangeOrder& order() const { return *order_; }
  std::int64_t rows_read() const { return rows_read_; }

 private:
  void choose_columns(const MergeOptions& options);
  /// The top-level columns that hold these.
  std::vector<Field> holders_of(const std::vector<int>& ids) const;
  void check_deletes(const InputRows& rows, const Batch& ranks, const RowMask& is_delete,
                     const Feed& feed) const;
  void keep_last(const Batch& sorted, const Feed& feed);
  void store(const Batch& last, const Feed& feed);

  const Schema& schema_;
  /// The table's columns, all optional, and then those that only the options name.
  Schema read_;
  std::vector<int> key_ids_;
  /// Those, and the top-level columns that hold them.
  std::set<int> key_holders_;
  std::unique_ptr<ChangeOrder> order_;
  /// The last row so far, whose key the next batch may have too.
  std::optional<Batch> pending_;
  BatchStore store_;
  std::int64_t rows_read_ = 0;
  bool nulls_missing_columns_;
};

/// Of the fields with these ids. The batch has `fields`.
RowKeys keys_in(const std::vector<Field>& fields, const Batch& batch, const std::vector<int>& ids);

}  // namespace icekeel
