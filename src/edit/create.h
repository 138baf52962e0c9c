#pragma once

// Giving a table its name in a catalog, and taking it away.

#include <memory>
#include <string>
#include <vector>

#include "edit/ddl.h"
#include "table/write/commit.h"

namespace icekeel::edit {

struct TableDefinition {
  /// Their ids are ignored.
  std::vector<Field> columns;
  std::vector<PartitionTerm> partitioning;
  std::vector<SortTerm> sort_order;
  /// The columns that identify a row.
  std::vector<ColumnPath> identifiers;
  int format_version = 2;
  Properties properties;
  /// As it was typed. Empty for the catalog's default.
  std::string location;
};

/// The definition checked and given fresh ids, still without a UUID, a location or a time. It needs no
/// catalog, so a mistake can be refused before one is made.
NewTable define_table(const catalog::TableId& id, const TableDefinition& definition);

/// Throws if the name is taken. The table has no snapshot.
table::Table create_table(const std::shared_ptr<const catalog::Catalog>& catalog, const catalog::TableId& id,
                          const TableDefinition& definition, const Resources& resources);

}  // namespace icekeel::edit
