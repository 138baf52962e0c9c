#pragma once

// The properties by which a replica is known. docs/reference/stored-formats.md gives their format.

#include "table/folders.h"
#include "table/table.h"

namespace icekeel::table {

/// Returns the properties that a replica shares with its source.
Properties shared_properties(Properties properties);

/// Returns a fingerprint that changes when anyone commits rows, refs, properties or a definition.
std::string state_of(const TableMetadata& table);

/// Whether the table is a replica, and has not been written to since it was last replicated.
bool is_replica(const TableMetadata& table);

}  // namespace icekeel::table
