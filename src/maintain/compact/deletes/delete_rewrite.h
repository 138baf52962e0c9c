#pragma once

// Putting new position deletes or vectors in the place of some deletes, with the same rows dead.

#include <set>
#include <vector>

#include "format/manifest/manifest_entry.h"
#include "maintain/compact/head_files.h"
#include "maintain/step.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

struct DeleteRewrite {
  /// Indexes of `head`'s delete files. Every data file that one applies to must be among those that it wants.
  std::set<std::uint32_t> removed;
  /// Some are equality deletes that still apply. The commit is then a `delete` with a fresh sequence number:
  /// Spark's compaction overlooks the deletes of a `replace`, and would bring the rows back.
  bool converts_equality = false;
};

/// Writes, proves and commits it, and adds what happened to `result`. False if it was not committed.
bool rewrite_deletes(const table::Table& table, HeadFiles& head, DeleteRewrite rewrite,
                     const RepairContext& context, StepResult& result);

}  // namespace icekeel::maintain
