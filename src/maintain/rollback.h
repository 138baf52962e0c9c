#pragma once

#include <string>
#include <vector>

#include "edit/refs.h"
#include "rows/scan.h"

namespace icekeel::maintain {

/// A planned rollback. Only `main` moves; the schema, the counters and every snapshot stay as they are.
struct Rollback {
  /// The argument for `change_ref`.
  edit::RefChange change;
  /// The commits that leave the history of `main`, newest first. They point into the table.
  std::vector<const Snapshot*> undone;
  /// The rollback restores rows under a partition spec that an upserting sink's deletes do not apply to.
  bool has_missed_rows = false;
  std::vector<std::string> warnings;
};

/// Throws if the target's manifests cannot be read, or if the target is not an ancestor and that is not
/// allowed.
Rollback plan_rollback(const table::Table& table, const std::string& to, bool allows_non_ancestor,
                       const Resources& resources);

}  // namespace icekeel::maintain
