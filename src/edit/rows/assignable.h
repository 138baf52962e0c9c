#pragma once

// What DuckDB would cast without complaint, though it loses something or is no Iceberg value.

#include "query/expressions.h"

namespace icekeel::edit {

/// Checks the types alone, before any row is read. Throws a usage error.
void check_assignable(const query::Expression& expression);

/// Throws for an infinite date, a time of 24:00, or a geometry that is not WKB.
void check_values(const Type& type, const arrow::Array& values);

}  // namespace icekeel::edit
