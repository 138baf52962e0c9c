#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "format/values/value.h"

namespace icekeel::inline format {

/// The operation of a predicate node.
enum class Test : std::uint8_t {
  always,
  never,
  all_of,
  any_of,
  /// SQL that only an SQL engine can evaluate. It prunes nothing.
  opaque,
  // The tests of one column, each beside its opposite.
  is_null,
  not_null,
  less,
  greater_equal,
  greater,
  less_equal,
  in,
  not_in,
  starts_with,
  not_starts_with,
};

/// A row filter bound to field ids, which matches the rows for which SQL would find the condition true. There
/// is no NOT: negation is pushed down into the tests, and a null passes no test but `is_null`. So a row for
/// which the condition is null never matches.
struct Predicate {
  Test test = Test::always;
  /// The children of `all_of` and `any_of`.
  std::vector<Predicate> terms;

  int field_id = 0;
  Type type;
  /// What the column is compared with: never null, and for `in` and `not_in` sorted by `sql_order`.
  std::vector<Value> values;

  /// For `opaque`: a boolean expression, and the top-level columns that it may use.
  std::string sql;
  std::vector<Field> sql_columns;
  /// The value of `sql` that matches.
  bool sql_must_be = true;

  bool tests_column() const { return test >= Test::is_null; }
};

/// These two fold constants, and flatten children that have the same operation.
Predicate all_of(std::vector<Predicate> terms);
Predicate any_of(std::vector<Predicate> terms);
Predicate column_test(Test test, int field_id, Type type, std::vector<Value> values = {});

/// The test of a column that passes just the values that `test` fails.
Test opposite(Test test);

/// `predicate` with each test of a column, and each opaque term, replaced.
Predicate replace_tests(const Predicate& predicate,
                        const std::function<Predicate(const Predicate&)>& replace);
void for_each_test(const Predicate& predicate, const std::function<void(const Predicate&)>& visit);

/// As in Spark and DuckDB: the two zeros are equal, and NaN equals itself and is above every number.
inline std::weak_ordering sql_order(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  return a < b   ? std::weak_ordering::less
         : a > b ? std::weak_ordering::greater
                 : std::weak_ordering::equivalent;
}
std::weak_ordering sql_order(const Value& a, const Value& b);

/// Whether one value, which may be null, passes a test of a column.
bool passes(const Predicate& test, const Value& value);

}  // namespace icekeel::inline format
