#pragma once

// Turns a condition in DuckDB's syntax tree into the filter that an engine could push down to one table.

#include <functional>

#include "layout/sql/constants.h"

namespace icekeel::layout {

/// A column of the table that a name in the query may mean.
struct ColumnMatch {
  std::vector<std::string> path;
  /// An outer join may have made its value null, so IS NULL on it says nothing of the table's rows.
  bool is_padded = false;
};

/// Gives the table's columns that a column reference may mean.
using ColumnResolver = std::function<std::vector<ColumnMatch>(const Json& reference)>;

/// The result holds for at least the rows that the query can use.
Filter filter_of(const Json& condition, const ColumnResolver& resolve, const ConstantContext& context);

/// These two fold `always`.
Filter all_of(std::vector<Filter> terms);
Filter any_of(std::vector<Filter> terms);

bool is_column_reference(const Json& expression);

}  // namespace icekeel::layout
