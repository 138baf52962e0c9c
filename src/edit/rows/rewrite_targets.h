#pragma once

#include <vector>

#include "edit/rows/row_change.h"

namespace icekeel::edit {

/// Writes new data files under the current schema and spec. They hold the target rows as `update` returns
/// them, or no target rows if `update` is empty. With `keeps_others`, they also hold the other live rows of
/// the targets' files. Rows keep their order and their lineage. Throws unless the counts add up and agree
/// with the manifests.
std::vector<table::PlacedFile> rewrite_targets(const Targets& targets, const RowUpdater& update,
                                               bool keeps_others, table::NewFiles& files);

}  // namespace icekeel::edit
