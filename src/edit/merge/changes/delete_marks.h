#pragma once

// Which changes of a feed are deletes. Feeds spell null in many ways, and a string column keeps those
// words, so `deleted_at IS NOT NULL` alone would delete a row for the sake of "None".

#include <map>

#include "edit/merge/changes/feed_columns.h"

namespace icekeel::edit {

/// Its arguments must outlive it.
class DeleteMarks {
 public:
  /// Throws a usage error for a bad condition. An empty one marks nothing.
  DeleteMarks(const std::string& condition, const FeedColumns& columns, query::Expressions& expressions);

  /// Makes null the words for it in columns that have nothing else, and tests the rows. Throws if a row is
  /// a delete or not by whether such a word in another column is text.
  rows::RowMask mark(input::InputRows& rows, const input::Feed& feed) const;

 private:
  using IsChosen = std::function<bool(const Field&)>;

  bool is_blank(std::string_view text, const Field& field) const;
  /// `values` itself, if no chosen field in it has a blank.
  rows::ArrayPtr without_blanks(const rows::ArrayPtr& values, const Field& field,
                                const IsChosen& is_chosen) const;
  rows::Batch without_blanks(rows::Batch batch, const IsChosen& is_chosen) const;
  rows::RowMask test(const rows::Batch& batch) const;
  [[noreturn]] void refuse_doubt(const input::InputRows& rows, const rows::Batch& cleared, std::int64_t row,
                                 const input::Feed& feed) const;

  const FeedColumns& columns_;
  query::Expressions& expressions_;
  Predicate filter_{.test = Test::never};
  /// For each field that the condition names: the words that a term with it spells out, and so takes for
  /// text.
  std::map<int, std::set<std::string>> spelled_;
};

}  // namespace icekeel::edit
