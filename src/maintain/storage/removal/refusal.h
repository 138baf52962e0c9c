#pragma once

// The one check on whether a table's files may be deleted at all.

#include <optional>
#include <string>

#include "table/table.h"

namespace icekeel::maintain {

/// Why a table's files must not be deleted, and what the user can do.
struct RemovalRefusal {
  /// A clause, to follow "nothing is deleted: ".
  std::string reason;
  std::string next_step;
};

/// Why the table's properties forbid deletion; empty if they do not. It reads no file.
std::string forbidden_by_properties(const TableMetadata& table);

/// Checks the properties, and whether anything else uses the table's files. With `has_neighbour`, it also
/// searches the catalog for the same table under a second name.
std::optional<RemovalRefusal> find_removal_refusal(const table::Table& table, bool has_neighbour);

/// Throws if `find_removal_refusal` finds a reason.
void check_may_remove(const table::Table& table, bool has_neighbour = false);

}  // namespace icekeel::maintain
