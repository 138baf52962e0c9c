#pragma once

#include "table/table.h"

namespace icekeel::table {

/// Call this before reading or copying a table's rows. Throws a usage error if the table was found by its
/// folder, and only a catalog could confirm that this version was committed.
void check_is_committed(const Table& table);

}  // namespace icekeel::table
