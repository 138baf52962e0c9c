#pragma once

// Where a replica is kept, and how it comes to have that folder to itself: cleaning a table takes every file
// in its folder that it does not use.

#include <array>

#include "table/table.h"

namespace icekeel::replica {

struct ReplicaTarget {
  /// Null for a table that is just its folder, with versions named as in Java's Hadoop tables.
  std::shared_ptr<const catalog::Catalog> catalog;
  catalog::TableId id;
  /// As it is to be recorded.
  std::string location;
  std::shared_ptr<const io::Store> store;
  /// Its current version, if it has one.
  std::optional<table::Table> table;
};

/// What a replica knows its source by.
std::string identity_of(const TableMetadata& source);

/// An empty file that marks the folder as this replica's, for as long as no table does.
std::string claim_of(const ReplicaTarget& target, const TableMetadata& source);
bool is_claimed(const ReplicaTarget& target, const TableMetadata& source);

/// For a replica that its catalog does not have: the folder that a stopped run has claimed, or else a new
/// one. `wanted` is as typed, or empty.
std::string place_replica(ReplicaTarget target, const std::string& wanted, const TableMetadata& source);

/// Throws if the folder and one that the source writes to overlap.
void check_apart_from_source(const ReplicaTarget& target, const table::Table& source);
/// For a new replica. Throws if the folder lies inside a table's, or holds files and is not claimed.
void check_folder_is_vacant(const ReplicaTarget& target, const TableMetadata& source);

}  // namespace icekeel::replica
