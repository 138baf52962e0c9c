#pragma once

// What a query asks of one table, before the table's schema is known.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/filter/predicate.h"

namespace icekeel::layout {

/// A value that a column is compared with.
struct Constant {
  /// `unknown` stands for a parameter, or a value that the log has masked.
  enum class Kind : std::uint8_t { null, boolean, number, text, instant, unknown };
  Kind kind = Kind::unknown;
  /// For `unknown`: a hash that is the same for the same value, if the log gives one.
  std::string text;
  std::int64_t epoch_micros = 0;
  /// The instant was worked out from the time of the query, as in `now() - INTERVAL '7' DAY`.
  bool is_relative = false;
};

/// A filter in the form of a `Predicate`, with names in place of field ids.
struct Filter {
  Test test = Test::always;
  std::vector<Filter> terms;
  /// In a join, a name without a table is tried on each. One that a table lacks prunes nothing.
  std::vector<std::string> column;
  std::vector<Constant> values;
  /// For `opaque`: why the term on the column cannot prune. It is one of our own sentences.
  std::string_view reason;
};

/// One place where a query reads a table.
struct TableScan {
  /// As the query gives it, in lower case: perhaps a catalog, perhaps a namespace, and the name.
  std::vector<std::string> table;
  Filter filter;
  /// Every name that the query mentions, in lower case. Absent if it selects `*`.
  std::optional<std::set<std::string>> names;
  std::optional<std::int64_t> time_ms;
};

}  // namespace icekeel::layout
