#pragma once

#include <span>

#include "health/plan.h"

namespace icekeel {

/// Drops the search for orphans, with a note, from each table whose folder holds or is another table's:
/// it would delete that table's files. Renaming a table and making a new one of its old name does this.
///
/// Every table in the catalogs of `planned` is looked at, whether or not it was planned.
void spare_shared_folders(Plan& plan, std::span<const TableSource> planned, const Access& access,
                          Workers& workers);

}  // namespace icekeel
