#pragma once

#include <optional>
#include <span>
#include <string>

#include "plan/plan.h"
#include "table/folders.h"

namespace icekeel::engine {

/// Drops the search for orphans, with a note, from each table whose folder holds or is another table's:
/// it would delete that table's files. Renaming a table and making a new one of its old name does this.
///
/// Every table in the catalogs of `planned` is looked at, whether or not it was planned. Those in `loaded`
/// are not loaded again.
void spare_shared_folders(std::span<plan::Plan> plans, std::span<const table::TableSource> planned,
                          std::span<const table::TableFolders> loaded, const catalog::Access& access,
                          Workers& workers);

}  // namespace icekeel::engine
