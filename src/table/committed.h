#pragma once

#include "table/table.h"

namespace icekeel::table {

/// Call it before a table's rows are read or copied. Throws a usage error if the table was found by its
/// folder, at a version that only some catalog could say was committed.
void check_is_committed(const Table& table);

}  // namespace icekeel::table
