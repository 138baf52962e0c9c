#pragma once

#include "catalog/catalog.h"
#include "policy/action.h"

namespace icekeel::plan {

/// Whether a managed service already runs `action` on the table. Managed compaction applies deletes too, but
/// neither Glue nor S3 Tables rewrites manifests.
inline bool is_managed(const catalog::ManagedMaintenance& maintenance, policy::Action action) {
  switch (action) {
    case policy::Action::compact:
    case policy::Action::compact_deletes: return maintenance.compacts;
    case policy::Action::expire: return maintenance.expires;
    case policy::Action::orphans: return maintenance.removes_orphans;
    case policy::Action::expire_rows:
    case policy::Action::compact_manifests:
    case policy::Action::analyze: break;
  }
  return false;
}

}  // namespace icekeel::plan
