#pragma once

// Finds a replica's folder, and makes sure that no other table shares it: orphan removal deletes every file
// in a table's folder that the table does not use.

#include <array>

#include "table/table.h"

namespace icekeel::replica {

/// A replica's resolved catalog, name and location.
struct ReplicaTarget {
  /// Null for a path-based table, whose metadata files are named as by Java's `HadoopTables`.
  std::shared_ptr<const catalog::Catalog> catalog;
  catalog::TableId id;
  /// The location as the replica's metadata will record it.
  std::string location;
  std::shared_ptr<const io::Store> store;
  /// The replica's current version, if it exists.
  std::optional<table::Table> table;
};

/// The identifier by which a replica recognizes its source.
std::string identity_of(const TableMetadata& source);

/// The location of an empty file that reserves the folder for this replica until the table exists.
std::string claim_of(const ReplicaTarget& target, const TableMetadata& source);
bool is_claimed(const ReplicaTarget& target, const TableMetadata& source);

/// Chooses the location of a replica that is not in its catalog yet: the folder that an interrupted run has
/// claimed, or else a new one. `wanted` is the user's `--location`, or empty.
std::string place_replica(ReplicaTarget target, const std::string& wanted, const TableMetadata& source);

/// Throws if the replica's folder overlaps a folder that the source writes to.
void check_apart_from_source(const ReplicaTarget& target, const table::Table& source);
/// For a new replica. Throws if the folder lies inside a table's, or holds files and is not claimed.
void check_folder_is_vacant(const ReplicaTarget& target, const TableMetadata& source);

}  // namespace icekeel::replica
