#pragma once

#include "base/resources.h"
#include "table/table.h"

namespace icekeel::maintain {

/// Gives `snapshot` the statistics that `earlier` had in `before`, if those were its own. It reads only the
/// files that are new, unless rows were erased. The rows are already committed, so a failure is only a
/// warning.
void keep_statistics(const TableMetadata& before, const Snapshot* earlier, const table::Table& table,
                     const Snapshot& snapshot, const Resources& resources);

/// Whether `keep_statistics` would have anything to keep.
bool has_own_statistics(const TableMetadata& table, const Snapshot* snapshot);

}  // namespace icekeel::maintain
