#pragma once

// Which of two changes, or of a change and a row of the table, is the later.

#include <functional>
#include <map>
#include <mutex>

#include "edit/merge/text_rank.h"
#include "format/types.h"
#include "rows/batch.h"

namespace icekeel {

/// The columns of --order-by. Safe from many threads.
class ChangeOrder {
 public:
  using DescribeRow = std::function<std::string(std::int64_t row)>;

  /// The columns are primitive, and lie outside lists and maps.
  ChangeOrder(const std::vector<Column>& columns, const Schema& table, std::optional<DateOrder> date_order);

  const std::vector<int>& ids() const { return ids_; }
  /// The first of those, as far as the table has them.
  std::span<const int> stored_ids() const { return std::span(ids_).first(stored_); }

  /// For the first `count` columns, values that compare as they are meant to; null for NaN and words for
  /// null. The batch has `fields`. Throws for text that cannot be compared with any that it has been given so
  /// far.
  Batch ranks(const std::vector<Field>& fields, const Batch& rows, std::size_t count,
              const DescribeRow& describe) const;
  /// A binary array. Null is least.
  ArrayPtr keys(const Batch& ranks) const;

 private:
  ArrayPtr rank_texts(const arrow::Array& texts, std::size_t column, const DescribeRow& describe) const;
  void check_kind(std::size_t column, RankKind kind, std::string_view text) const;

  std::vector<int> ids_;
  std::size_t stored_ = 0;
  /// Of the ranks. Each has its column's full name.
  Schema schema_;
  std::optional<DateOrder> date_order_;
  mutable std::mutex mutex_;
  /// By column: the first text that had a kind.
  mutable std::map<std::size_t, std::pair<RankKind, std::string>> samples_;
};

}  // namespace icekeel
