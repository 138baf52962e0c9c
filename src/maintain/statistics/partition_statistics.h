#pragma once

#include "base/parallel.h"
#include "table/table.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

/// Writes a snapshot's partition statistics from its manifests, as one Parquet file with the rows that Java
/// gives. Returns its entry for the table's metadata.
StatisticsFile write_partition_statistics(const table::Table& table, const Snapshot& snapshot,
                                          table::NewFiles& files, Workers& workers);

}  // namespace icekeel::maintain
