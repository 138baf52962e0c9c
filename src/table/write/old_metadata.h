#pragma once

#include <vector>

#include "base/events.h"
#include "table/table.h"

namespace icekeel::table {

/// Honours `write.metadata.delete-after-commit.enabled`: deletes the files of `earlier_log` that the log of
/// `committed` no longer names, unless something else may use the table's files. A failure is only traced,
/// since expiry takes such files too.
void delete_old_metadata(const Table& committed, const std::vector<MetadataLogEntry>& earlier_log,
                         const Events& events);

}  // namespace icekeel::table
