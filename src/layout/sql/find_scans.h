#pragma once

#include "layout/sql/constants.h"

namespace icekeel::layout {

/// The tables that a SELECT reads, each with the filter that reaches it through aliases, joins, subqueries
/// and CTEs. `statement` is one of DuckDB's `json_serialize_sql`. Throws if following them would take too
/// long.
std::vector<TableScan> find_scans(const Json& statement, const ConstantContext& context);

}  // namespace icekeel::layout
