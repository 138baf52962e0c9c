#pragma once

#include <exception>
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
  /// What its value is cast to.
  Type type;
  /// What it is before that.
  Type own_type;
};

/// Works out expressions with DuckDB, which is started only if there is one. Safe from many threads.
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
  /// It refers to this object.
  rows::SqlEvaluator evaluator();

 private:
  std::string lend(std::vector<Field> columns, rows::Batch rows) REQUIRES(mutex_);

  Mutex mutex_;
  std::unique_ptr<Database> engine_ GUARDED_BY(mutex_);
  /// After one failure DuckDB has only that to say, so every thread reports the first.
  std::exception_ptr failure_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::query
