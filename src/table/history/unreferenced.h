#pragma once

// What snapshot expiry has learnt about snapshots that are on no branch. It is kept in a table property,
// because the metadata log may be gone before those snapshots are due to expire.
// docs/reference/stored-formats.md gives the format.

#include <cstdint>
#include <map>
#include <optional>

#include "format/table_change.h"

namespace icekeel::table {

/// Maps a snapshot id to the head of `main` when that snapshot was seen without a ref, or to nothing for a
/// staged write.
using Unreferenced = std::map<std::int64_t, std::optional<std::int64_t>>;

/// Empty if the property is absent, damaged or of a later version, which only keeps snapshots for longer.
Unreferenced read_unreferenced(const TableMetadata& table);

/// Returns nothing if the property already has this value.
std::optional<TableUpdate> record_unreferenced(const TableMetadata& table, const Unreferenced& snapshots);

}  // namespace icekeel::table
