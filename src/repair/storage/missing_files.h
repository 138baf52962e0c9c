#pragma once

#include <span>
#include <string>
#include <vector>

#include "table/table.h"

namespace icekeel {

/// Those of `files` that belong in an object store and are not there. `Reach::lost` looks only on local disk.
/// It costs a listing for each folder, or a HEAD for each file where a folder holds few of them.
std::vector<std::string> missing_objects(const Table& table, std::span<const SizedFile> files);

}  // namespace icekeel
