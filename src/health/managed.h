#pragma once

#include "catalog/catalog.h"
#include "health/action.h"

namespace icekeel {

/// Whether a service already does this for the table. Compacting, it applies deletes too; but neither Glue
/// nor S3 Tables rewrites manifests.
inline bool is_managed(const ManagedUpkeep& upkeep, Action action) {
  switch (action) {
    case Action::compact:
    case Action::compact_deletes: return upkeep.compacts;
    case Action::expire: return upkeep.expires;
    case Action::orphans: return upkeep.removes_orphans;
    case Action::compact_manifests: break;
  }
  return false;
}

}  // namespace icekeel
