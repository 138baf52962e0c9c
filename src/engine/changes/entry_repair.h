#pragma once

#include "engine/changes/change.h"
#include "verify/check/check.h"

namespace icekeel::engine {

/// How the removal of broken entries ended.
struct EntryRepairResult {
  ChangeResult change;
  /// The table still fails its check, though nothing more can be removed.
  bool has_problems_left = false;
};

/// Removes from `main` the entries that `report` found broken, and checks the table again. Damaged delete
/// files are removed only with `allows_undelete`, since that brings deleted rows back.
EntryRepairResult remove_broken_entries(const Engine& engine, const verify::CheckReport& report,
                                        bool allows_undelete, const Approver& approve);

}  // namespace icekeel::engine
