#pragma once

// The one check on whether a table's files may be deleted at all.

#include <optional>
#include <string>

#include "table/table.h"

namespace icekeel::maintain {

struct RemovalRefusal {
  /// A clause.
  std::string reason;
  std::string next_step;
};

/// What the table's own properties forbid; empty if nothing. It reads no file.
std::string forbidden_by_properties(const TableMetadata& table);

/// That, and anything else that uses the table's files. With `has_neighbour`, every table of the catalog is
/// looked at, for one that is the same table under a second name.
std::optional<RemovalRefusal> find_removal_refusal(const table::Table& table, bool has_neighbour);

/// Throws for any such refusal.
void check_may_remove(const table::Table& table, bool has_neighbour = false);

}  // namespace icekeel::maintain
