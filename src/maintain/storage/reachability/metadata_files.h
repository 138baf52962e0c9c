#pragma once

// Metadata files that are not in a table's log.

#include <cstdint>
#include <string>
#include <vector>

#include "table/folders.h"
#include "table/table.h"

namespace icekeel::maintain {

enum class Owner : std::uint8_t { this_table, another_table, unreadable };

/// By the file's UUID or, where it has none, its location.
Owner owner_of_metadata(const table::Table& table, const std::string& location);

/// The table's own metadata files that are older than all that its log will name after one more commit,
/// and that do not wait in quarantine already.
/// Oldest first, which is the order that writers of path-based tables rely on their being deleted in.
std::vector<io::SizedFile> outdated_metadata_files(const table::Table& table);

}  // namespace icekeel::maintain
