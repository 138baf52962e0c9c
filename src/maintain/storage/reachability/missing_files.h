#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel::maintain {

/// Returns the current size and time of each of `locations`, or nothing for a missing file. On an object
/// store it costs a listing for each folder, or a HEAD for each file where a folder holds few of them.
std::vector<std::optional<io::ObjectInfo>> look_up(const table::Table& table,
                                                   std::span<const std::string> locations);

/// Those of `files` that belong in an object store and are not there. `ReachableFiles::lost` looks only on
/// local disk.
std::vector<std::string> missing_objects(const table::Table& table, std::span<const io::SizedFile> files);

}  // namespace icekeel::maintain
