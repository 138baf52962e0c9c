#pragma once

#include <exception>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "rows/matching.h"

namespace icekeel::query {

class Database;

/// An SQL expression whose value depends on one row alone.
struct Expression {
  std::string sql;
  /// The top-level columns that it may use.
  std::vector<Field> columns;
  /// The type that the value is cast to.
  Type type;
  /// The value's type before the cast.
  Type own_type;
};

/// An evaluator of SQL expressions, which starts DuckDB only when an expression needs it. Thread-safe.
class Expressions {
 public:
  Expressions();
  ~Expressions();

  /// These two throw a usage error now for whatever DuckDB would later refuse, such as an unknown column or
  /// an aggregate. A filter may name metadata columns, and each of its terms must be a boolean.
  Predicate parse_filter(std::string_view text, const Schema& schema);
  Expression parse(std::string_view text, const Schema& schema, const Type& type);

  /// `rows` holds the expression's `columns`. The result has the `arrow_type` of its type.
  rows::ArrayPtr evaluate(const Expression& expression, const rows::Batch& rows);
  /// The result refers to this object, and must not outlive it.
  rows::SqlEvaluator evaluator();

 private:
  struct Prepared;

  /// The source reads whatever `rows` holds when a query runs.
  std::string register_rows(std::vector<Field> columns, std::shared_ptr<const rows::Batch> rows)
      REQUIRES(mutex_);
  Prepared& prepared(const Expression& expression) REQUIRES(mutex_);

  Mutex mutex_;
  std::unique_ptr<Database> engine_ GUARDED_BY(mutex_);
  /// By the SQL of the value, and the names and types of its columns.
  std::map<std::string, std::unique_ptr<Prepared>> prepared_ GUARDED_BY(mutex_);
  /// After one failure, DuckDB only reports that it has failed, so every thread rethrows the first error.
  std::exception_ptr failure_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::query
