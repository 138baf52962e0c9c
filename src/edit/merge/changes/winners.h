#pragma once

// Deduplicates a feed, keeping the last change of each key.

#include "edit/merge/changes/change_rows.h"
#include "edit/merge/order/change_order.h"
#include "rows/keys.h"

namespace icekeel::edit {

/// Throws the error for two different changes that tie in the order.
[[noreturn]] void refuse_tie(const std::string& cause);

/// A deduplicator that takes changes sorted by key, and keeps the last change of each key. The constructor's
/// arguments must outlive it.
class Winners {
 public:
  /// The batches have the fields of `read`, of which the table's are the first `columns`.
  Winners(const Schema& read, std::size_t columns, const std::vector<int>& key_ids, const ChangeOrder& order,
          const MergeOptions& options, const input::Feed& feed);

  /// Returns the last change of each key that is complete. With `is_last`, every key is complete. A value
  /// that Debezium omitted is taken from the latest change that has it. Throws if two changes of a key could
  /// each be the last.
  rows::Batch add(const rows::Batch& sorted, bool is_last);

 private:
  using Rows = std::vector<std::int32_t>;

  std::partial_ordering compare_files(std::int64_t a, std::int64_t b) const;
  std::partial_ordering compare(const ChangeRows& changes, std::int32_t a, std::int32_t b) const;
  Rows latest_candidates(const ChangeRows& changes, std::int32_t first, std::int32_t end,
                         std::optional<std::size_t> with_value_in = {}) const;
  std::int32_t only_one(const ChangeRows& changes, const Rows& candidates) const;
  void keep_for_next_batch(const ChangeRows& changes, std::int32_t first);
  rows::Batch with_values_filled(const ChangeRows& changes, const Rows& starts, const Rows& winners) const;

  const Schema& read_;
  std::vector<Field> columns_;
  const std::vector<int>& key_ids_;
  const ChangeOrder& order_;
  const MergeOptions& options_;
  const input::Feed& feed_;
  /// The changes of the last key that still matter, since the next batch may continue that key.
  std::optional<rows::Batch> pending_;
};

/// Of the fields with these ids. The batch has `fields`.
rows::RowKeys keys_in(const std::vector<Field>& fields, const rows::Batch& batch,
                      const std::vector<int>& ids);

}  // namespace icekeel::edit
