#pragma once

#include <array>

#include "rows/changes/file_rows.h"

namespace icekeel::rows {

/// The rows that left a table, and then those that entered it. A row that was only copied to another file is
/// on both sides.
using RowSides = std::array<std::vector<FileRows>, 2>;

/// The rows that one commit removed and added, under any kind of delete. It opens only the commit's own
/// delete files and the data files that they may apply to. `parent` may be null.
RowSides find_commit_rows(const table::Table& table, const Snapshot* parent, const Snapshot& snapshot,
                          const Resources& resources);

}  // namespace icekeel::rows
