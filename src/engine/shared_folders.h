#pragma once

#include <optional>
#include <span>
#include <string>

#include "plan/plan.h"
#include "table/folders.h"

namespace icekeel::engine {

/// Drops the `orphans` step, with a note, from each table whose folder contains or equals another table's,
/// since the step would delete that table's files. This happens when a table is renamed and a new one is
/// created under its old name.
///
/// Every table in the catalogs of `planned` is checked, whether or not it was planned. Those in `loaded` are
/// not loaded again.
void protect_shared_folders(std::span<plan::Plan> plans, std::span<const table::TableSource> planned,
                            std::span<const table::TableFolders> loaded, const catalog::Access& access,
                            Workers& workers);

}  // namespace icekeel::engine
