#pragma once

#include <vector>

#include "edit/rows/row_change.h"

namespace icekeel::edit {

/// Writes, under the current schema and spec, the target rows as `update` gives them (none, without one) and,
/// if `keeps_others`, the other live rows of their files. Rows keep their order and their lineage.
/// Throws unless the counts add up, and agree with the manifests.
std::vector<table::PlacedFile> rewrite_targets(const Targets& targets, const RowUpdater& update,
                                               bool keeps_others, table::NewFiles& files);

}  // namespace icekeel::edit
