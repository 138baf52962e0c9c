#pragma once

// The order of a merge's changes: the terms of --order-by, or else the feed's own positions.

#include "base/error.h"
#include "edit/merge/options.h"
#include "edit/merge/order/order_value.h"
#include "query/expressions.h"

namespace icekeel::edit {

/// The column that a user means by `name`, if it can be part of a key or an order. Throws a usage error.
Column primitive_column(const Schema& schema, const std::string& name, bool is_key);

/// The ordering of a merge's changes, which computes and compares order values. Thread-safe.
class ChangeOrder {
 public:
  /// `read` has the table's columns, and the feed's own. The arguments must outlive it.
  ChangeOrder(const MergeOptions& options, const Schema& read, const Schema& table, bool has_positions,
              query::Expressions& expressions);

  bool is_given() const { return !terms_.empty() || has_positions_; }
  /// Whether a row of the table has every term, and so shows the order of the change that wrote it.
  bool is_stored() const { return !terms_.empty() && stored_ == terms_.size(); }
  /// Two merges have the same identity if their order values can be compared.
  std::uint64_t identity() const { return identity_; }

  /// The fields that the terms use; or only those of the first terms, as far as the table has them.
  std::vector<int> field_ids(bool only_stored) const;
  const std::string& term_name(std::size_t term) const { return terms_.at(term).name; }

  /// A binary array of order values. The batch has `fields`; `positions` are the feed's, if it has any.
  rows::ArrayPtr of_changes(const std::vector<Field>& fields, const rows::Batch& rows,
                            const std::vector<std::string>& positions) const;
  /// Like `of_changes`, for the table's rows, using only the terms that the table stores.
  rows::ArrayPtr of_rows(const std::vector<Field>& fields, const rows::Batch& rows) const;

  std::partial_ordering compare(std::string_view a, std::string_view b) const {
    return compare_orders(a, b, date_order_).result;
  }
  /// Returns the error for two order values that cannot be compared, which says how to resolve that.
  Error ambiguity_error(std::string_view a, std::string_view b) const;

 private:
  /// One term of --order-by: a column or an SQL expression.
  struct Term {
    std::string name;
    Type type;
    std::vector<int> field_ids;
    std::optional<query::Expression> expression;
  };

  Term parse_term(const std::string& text, const Schema& read) const;
  rows::ArrayPtr order_values(const std::vector<Field>& fields, const rows::Batch& rows, std::size_t terms,
                              std::span<const std::string> positions) const;

  query::Expressions& expressions_;
  std::vector<Term> terms_;
  std::size_t stored_ = 0;
  bool has_positions_;
  std::uint64_t identity_ = 0;
  std::optional<input::DateOrder> date_order_;
};

}  // namespace icekeel::edit
