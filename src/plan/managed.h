#pragma once

#include "catalog/catalog.h"
#include "policy/action.h"

namespace icekeel {

/// Whether a service already does this for the table. Compacting, it applies deletes too; but neither Glue
/// nor S3 Tables rewrites manifests.
inline bool is_managed(const ManagedMaintenance& maintenance, Action action) {
  switch (action) {
    case Action::compact:
    case Action::compact_deletes: return maintenance.compacts;
    case Action::expire: return maintenance.expires;
    case Action::orphans: return maintenance.removes_orphans;
    case Action::compact_manifests: break;
  }
  return false;
}

}  // namespace icekeel
