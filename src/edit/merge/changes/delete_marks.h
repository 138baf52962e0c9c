#pragma once

// Decides which changes of a feed are deletes. Feeds write null in many ways, and a string column keeps those
// null markers as text, so `deleted_at IS NOT NULL` alone would delete a row because of "None".

#include <map>

#include "edit/merge/changes/feed_columns.h"

namespace icekeel::edit {

/// The evaluator of `--delete-when`. The constructor's arguments must outlive it.
class DeleteMarks {
 public:
  /// Throws a usage error for a bad condition. An empty one marks nothing.
  DeleteMarks(const std::string& condition, const FeedColumns& columns, query::Expressions& expressions);

  /// Converts null markers to null in the columns that hold nothing else, and evaluates the condition. Throws
  /// if the result for a row depends on whether a null marker in another column is text.
  rows::RowMask mark(input::InputRows& rows, const input::Feed& feed) const;

 private:
  using IsChosen = std::function<bool(const Field&)>;

  bool is_blank(std::string_view text, const Field& field) const;
  /// `values` itself, if no chosen field in it has a blank.
  rows::ArrayPtr without_blanks(const rows::ArrayPtr& values, const Field& field,
                                const IsChosen& is_chosen) const;
  rows::Batch without_blanks(rows::Batch batch, const IsChosen& is_chosen) const;
  rows::RowMask test(const rows::Batch& batch) const;
  [[noreturn]] void refuse_ambiguous(const input::InputRows& rows, const rows::Batch& cleared,
                                     std::int64_t row, const input::Feed& feed) const;

  const FeedColumns& columns_;
  query::Expressions& expressions_;
  Predicate filter_{.test = Test::never};
  /// For each field that the condition names, the words that a term on that field mentions, and therefore
  /// treats as text.
  std::map<int, std::set<std::string>> mentioned_words_;
};

}  // namespace icekeel::edit
