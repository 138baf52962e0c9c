#pragma once

#include <functional>
#include <memory>

#include "lab/lab_table.h"

namespace icekeel::lab {

/// The catalog and resources that a lab spec runs against.
struct Lab {
  /// Null if the catalog does not exist yet, which only `check_lab` accepts.
  std::shared_ptr<const catalog::Catalog> catalog;
  catalog::Access access;
  Resources resources;
  /// Whether `create_table` may drop a table of the same name. Its files are kept.
  bool replaces = false;
};

/// Validates the spec against the catalog and the tables' columns. Changes nothing, and throws on a mistake.
void check_lab(const LabSpec& spec, const Lab& lab);

/// Runs a checked spec, and calls `on_step` after each step. Stops at a commit that fails, and returns how
/// that one ended. Earlier commits stay.
table::CommitOutcome run_lab(const LabSpec& spec, const Lab& lab,
                             const std::function<void(const LabStep&, const LabResult&)>& on_step);

}  // namespace icekeel::lab
