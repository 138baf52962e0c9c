#pragma once

#include <string_view>
#include <vector>

#include "query/expressions.h"

namespace icekeel::edit {

/// One `column = expression` of an UPDATE.
struct Assignment {
  int field_id = 0;
  /// A constant is read as filters read it, and needs no SQL engine. It is an array of one row.
  rows::ArrayPtr constant;
  /// Another column of the same type is copied as it is.
  std::optional<int> copied_field_id;
  query::Expression expression;
};

/// Reads "a = a + 1, address.city = 'Oslo'". Throws a usage error for a column that is unknown, named twice
/// or inside a list or map, and for a constant that its column cannot hold exactly.
std::vector<Assignment> parse_assignments(std::string_view text, const Schema& schema,
                                          query::Expressions& expressions);

/// Every expression sees the old values. Assigning a field of a null struct makes the struct non-null.
rows::Batch assign(const std::vector<Assignment>& assignments, const Schema& schema, const rows::Batch& rows,
                   query::Expressions& expressions);

}  // namespace icekeel::edit
