#pragma once

#include "query/duckdb/row_source.h"
#include "rows/scan.h"

namespace icekeel::query {

/// The live rows of one version of a table that pass `filter`. Each pass over them ends by tracing how much
/// it read. The table must outlive the source.
RowSource table_source(const table::Table& table, table::TableVersion version, Predicate filter,
                       const Resources& resources);

}  // namespace icekeel::query
