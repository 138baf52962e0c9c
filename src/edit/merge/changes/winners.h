#pragma once

// Of the changes that share a key, the last.

#include "edit/merge/changes/change_rows.h"
#include "edit/merge/order/change_order.h"
#include "rows/keys.h"

namespace icekeel::edit {

/// For two different changes that the order does not tell apart.
[[noreturn]] void refuse_tie(const std::string& cause);

/// Takes changes in order of key. Its arguments must outlive it.
class Winners {
 public:
  /// The batches have the fields of `read`, of which the table's are the first `columns`.
  Winners(const Schema& read, std::size_t columns, const std::vector<int>& key_ids, const ChangeOrder& order,
          const MergeOptions& options, const input::Feed& feed);

  /// The winners of the keys that are complete, which with `is_last` is all. A value that Debezium left out
  /// is taken from the latest change that has it. Throws if two changes of a key may each be the last.
  rows::Batch add(const rows::Batch& sorted, bool is_last);

 private:
  using Rows = std::vector<std::int32_t>;

  std::partial_ordering compare_files(std::int64_t a, std::int64_t b) const;
  std::partial_ordering compare(const ChangeRows& changes, std::int32_t a, std::int32_t b) const;
  Rows unbeaten(const ChangeRows& changes, std::int32_t first, std::int32_t end,
                std::optional<std::size_t> with_value_in = {}) const;
  std::int32_t only_one(const ChangeRows& changes, const Rows& rivals) const;
  void keep_for_next_batch(const ChangeRows& changes, std::int32_t first);
  rows::Batch with_values_filled(const ChangeRows& changes, const Rows& starts, const Rows& winners) const;

  const Schema& read_;
  std::vector<Field> columns_;
  const std::vector<int>& key_ids_;
  const ChangeOrder& order_;
  const MergeOptions& options_;
  const input::Feed& feed_;
  /// What still matters of the last key so far, which the next batch may have too.
  std::optional<rows::Batch> pending_;
};

/// Of the fields with these ids. The batch has `fields`.
rows::RowKeys keys_in(const std::vector<Field>& fields, const rows::Batch& batch,
                      const std::vector<int>& ids);

}  // namespace icekeel::edit
