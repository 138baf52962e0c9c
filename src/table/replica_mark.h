#pragma once

// The properties by which a replica is known. docs/reference/stored-formats.md gives their format.

#include "table/folders.h"
#include "table/table.h"

namespace icekeel::table {

/// Those that a replica shares with its source.
Properties shared_properties(Properties properties);

/// Changes when anyone commits rows, refs, properties or a definition.
std::string state_of(const TableMetadata& table);

/// Whether it is one, and has not been written to since it was last brought up to date.
bool is_replica(const TableMetadata& table);

}  // namespace icekeel::table
