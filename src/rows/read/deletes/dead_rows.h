#pragma once

#include <span>
#include <vector>

#include "rows/scan.h"

namespace icekeel::rows {

/// For each data file, the rows that any kind of delete removes. Equality deletes are matched by reading the
/// key columns.
std::vector<Positions> find_dead_rows(const table::Table& table, TableReader& reader,
                                      std::span<const table::ScanTask> tasks, Workers& workers);

}  // namespace icekeel::rows
