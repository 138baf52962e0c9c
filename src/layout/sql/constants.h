#pragma once

// Works out the constant expressions in DuckDB's syntax tree, with the functions of Trino, Spark and DuckDB.

#include "base/calendar.h"
#include "base/json/fwd.h"
#include "layout/sql/table_scan.h"

namespace icekeel::layout {

constexpr std::int64_t micros_per_day = seconds_per_day * micros_per_second;

/// How the constants of one query are read.
struct ConstantContext {
  /// The value of `now()`. It is the time of the advice, so that "the last seven days" stays relative.
  std::int64_t now_ms = 0;
  bool is_masked = false;
};

/// Nothing if the expression is not a constant, or uses a function that we do not know.
std::optional<Constant> fold_constant(const Json& expression, const ConstantContext& context);

/// Text as an instant, if it is one; an instant as it is.
std::optional<Constant> as_instant(const Constant& constant);

/// What an expression turns into a date, by `CAST(x AS DATE)`, `date(x)` or `to_date(x)`; or null.
const Json* date_operand(const Json& expression);

}  // namespace icekeel::layout
