#pragma once

#include <vector>

#include "edit/rows/targets.h"
#include "table/write/new_files.h"

namespace icekeel::edit {

/// Merge-on-read deletes for the targets, each under its data file's own spec and partition. In version 2
/// they are position delete files: one for each partition, or each data file if `write.delete.granularity` is
/// "file". In version 3 they are vectors, which also hold every earlier position delete of their file.
std::vector<table::PlacedFile> mark_deleted(const Targets& targets, table::NewFiles& files);

}  // namespace icekeel::edit
