#pragma once

// Replaces delete files with new position deletes or deletion vectors that delete the same rows.

#include <set>
#include <vector>

#include "format/manifest/manifest_entry.h"
#include "maintain/compact/head_files.h"
#include "maintain/step.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

/// The delete files that one commit replaces.
struct DeleteRewrite {
  /// Indexes of the head's delete files. Every data file that they apply to must be in `HeadFiles::wanted`.
  std::set<std::uint32_t> removed;
  /// Some are equality deletes that still apply. The commit is then a `delete` with a fresh sequence number:
  /// Spark's compaction overlooks the deletes of a `replace`, and would bring the rows back.
  bool converts_equality = false;
};

/// Writes, verifies and commits the rewrite, and adds the outcome to `result`. Returns false if it was not
/// committed.
bool rewrite_deletes(const table::Table& table, HeadFiles& head, DeleteRewrite rewrite,
                     const RepairContext& context, StepResult& result);

}  // namespace icekeel::maintain
