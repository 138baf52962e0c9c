#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/filter/predicate.h"

namespace icekeel::inline format {

/// Reads an SQL condition on the rows of `schema`. Comparisons of a column with constants, IN, BETWEEN,
/// IS NULL, IS NAN and LIKE 'prefix%', under AND, OR and NOT, become tests; any other term is opaque.
/// Throws a usage error for an unknown column, or a constant that its column cannot hold.
Predicate parse_filter(std::string_view text, const Schema& schema);

/// How a query refers to one of its tables.
struct QueryScope {
  /// The table's alias, or the last part of its name.
  std::string alias;
  /// The query's FROM names nothing else.
  bool is_alone = true;
};

/// Returns the filter that the WHERE clause of a DuckDB query implies for one of its tables. Any term that
/// DuckDB might interpret differently is left out, so the result matches at least the rows that the query can
/// use. The result has no opaque terms.
Predicate implied_filter(std::string_view where, const Schema& schema, const QueryScope& scope);

/// The top-level columns that an SQL expression may use: those that any name in it could mean.
std::vector<Field> columns_named_in(std::string_view sql, const Schema& schema);

}  // namespace icekeel::inline format
