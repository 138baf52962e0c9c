#pragma once

#include "catalog/open.h"
#include "replica/target.h"

namespace icekeel::replica {

/// Where the user wants a replica. With no `catalog` and no `name`, the replica is a path-based table.
struct ReplicaDestination {
  std::string catalog;
  std::string name;
  std::string location;
  /// Properties of that catalog or its storage.
  Properties properties;
};

/// Opens the destination, and loads the replica if there is one already. `access` is the source's.
ReplicaTarget find_target(const ReplicaDestination& wanted, const table::Table& source,
                          catalog::Access access);

}  // namespace icekeel::replica
