#pragma once

// Metadata files that are not in a table's log.

#include <cstdint>
#include <string>
#include <vector>

#include "table/folders.h"
#include "table/table.h"

namespace icekeel::maintain {

/// Which table a metadata file belongs to.
enum class Owner : std::uint8_t { this_table, another_table, unreadable };

/// Decides by the file's table UUID or, if it has none, by the table location that it records.
Owner owner_of_metadata(const table::Table& table, const std::string& location);

/// The table's own metadata files that are older than every entry that its log will have after one more
/// commit, and that are not already quarantined. They are oldest first, since writers of path-based tables
/// rely on deletion in that order.
std::vector<io::SizedFile> outdated_metadata_files(const table::Table& table);

}  // namespace icekeel::maintain
