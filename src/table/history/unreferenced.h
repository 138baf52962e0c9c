#pragma once

// What an expiry has learnt of snapshots that are on no branch, kept in a table property because the metadata
// log may be gone before they are due. docs/reference/stored-formats.md gives its format.

#include <cstdint>
#include <map>
#include <optional>

#include "format/table_change.h"

namespace icekeel::table {

/// By snapshot id: the head of `main` when it was seen without a ref; or nothing, for a staged write.
using Unreferenced = std::map<std::int64_t, std::optional<std::int64_t>>;

/// Empty if the property is absent, damaged or of a later version, which only keeps snapshots for longer.
Unreferenced read_unreferenced(const TableMetadata& table);

/// Nothing if the table says so already.
std::optional<TableUpdate> record_unreferenced(const TableMetadata& table, const Unreferenced& snapshots);

}  // namespace icekeel::table
