#pragma once

#include <vector>

#include "base/resources.h"
#include "table/table.h"

namespace icekeel::table {

/// Implements `write.metadata.delete-after-commit.enabled`. Deletes the files in `earlier_log` that the
/// metadata log of `committed` no longer names, unless something else may use the table's files. A failure is
/// only traced, since snapshot expiry also deletes such files.
void delete_old_metadata(const Table& committed, const std::vector<MetadataLogEntry>& earlier_log,
                         const Resources& resources);

/// Deletes a file that goes with another, if it exists, and counts it in the run's receipt.
void delete_side_file(const io::Store& store, const std::string& location, const Resources& resources);

}  // namespace icekeel::table
