#pragma once

// Private to this layer: our columns as DuckDB takes them, and back.

#include <memory>
#include <string>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::query {

/// A variant becomes JSON text, and unknown an integer. DuckDB has no nanoseconds with a zone, so those lose
/// the zone, which is UTC, and keep their digits.
std::shared_ptr<arrow::Field> field_for_duckdb(const std::string& name, const Type& type);
rows::ArrayPtr array_for_duckdb(const Type& type, const rows::ArrayPtr& array);
/// Returns the DuckDB name of that type, for use in CAST.
std::string duckdb_type_name(const Type& type);

/// The type that best holds a column of a result. Nested fields take ids from `next_id`.
Type type_from_duckdb(const arrow::DataType& type, int& next_id);
/// `array` is of a type that `type_from_duckdb` or `duckdb_type_name` pairs with `type`.
rows::ArrayPtr array_from_duckdb(const Type& type, const rows::ArrayPtr& array);

}  // namespace icekeel::query
