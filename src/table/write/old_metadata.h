#pragma once

#include <vector>

#include "base/events.h"
#include "table/table.h"

namespace icekeel::table {

/// Implements `write.metadata.delete-after-commit.enabled`. Deletes the files in `earlier_log` that the
/// metadata log of `committed` no longer names, unless something else may use the table's files. A failure is
/// only traced, since snapshot expiry also deletes such files.
void delete_old_metadata(const Table& committed, const std::vector<MetadataLogEntry>& earlier_log,
                         const Events& events);

}  // namespace icekeel::table
