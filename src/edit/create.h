#pragma once

// Creating a table in a catalog.

#include <memory>
#include <string>
#include <vector>

#include "edit/ddl.h"
#include "table/write/commit.h"

namespace icekeel::edit {

/// What a user asks for in a new table, before it is validated and given ids.
struct TableDefinition {
  /// The ids of these fields are ignored.
  std::vector<Field> columns;
  std::vector<PartitionTerm> partitioning;
  std::vector<SortTerm> sort_order;
  /// The columns that identify a row.
  std::vector<ColumnPath> identifiers;
  int format_version = 2;
  Properties properties;
  /// The location as the user typed it. Empty for the catalog's default.
  std::string location;
};

/// Validates the definition and assigns fresh ids. The result has no UUID, location or time yet. No catalog
/// is needed, so a mistake can be rejected before a catalog is created.
NewTable define_table(const catalog::TableId& id, const TableDefinition& definition);

/// Throws if the name is taken. The table has no snapshot.
table::Table create_table(const std::shared_ptr<const catalog::Catalog>& catalog, const catalog::TableId& id,
                          const TableDefinition& definition, const Resources& resources);

}  // namespace icekeel::edit
