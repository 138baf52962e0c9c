#pragma once

#include "edit/adopt/hive_files.h"
#include "edit/create.h"
#include "engine/changes/change.h"

namespace icekeel::engine {

/// A request to add the files of a Hive table to an Iceberg table, where they lie.
struct AdoptRequest {
  std::string hive_table;
  /// Empty if the Hive table is in the engine's own catalog.
  std::string hive_catalog;
  /// For that catalog. It also gets the engine's properties for storage and for AWS.
  Properties hive_properties;
  /// It is created if it is missing.
  std::string table;
  /// For a new table. Its columns and partitioning come from the Hive table.
  edit::TableDefinition definition;
  /// If not empty, only the partitions with these values are adopted.
  Properties partition;
  /// All the table's rows are replaced with the Hive table's present files.
  bool replaces = false;
  /// Files are added even though rows that the table got by another way could be the same.
  bool allows_overlap = false;
  edit::Subfolders subfolders = edit::Subfolders::refuse;
};

/// A bookmark records the files, so that a later run adds only those that Hive has gained. That run is
/// refused if Hive has changed anything else.
ChangeResult adopt_hive_table(const Engine& engine, const AdoptRequest& request, const Approver& approve);

}  // namespace icekeel::engine
