#pragma once

// Removes broken entries from the head of `main`. No file is touched, and the old snapshot stays.

#include <string>
#include <vector>

#include "table/write/commit.h"
#include "verify/check/check.h"

namespace icekeel::verify {

/// The plan of `check --repair`.
struct EntryRepair {
  /// The problems whose entries are removed.
  std::vector<Problem> removals;
  /// Damaged delete files that are kept, because `--allow-undelete` was not given.
  std::int64_t deletes_left = 0;
};

/// Throws if removing entries is the wrong fix: the table does not load, or its files can be recovered.
EntryRepair plan_entry_repair(const CheckReport& report, bool may_drop_deletes);

/// Returns imperative phrases, such as "remove 2 missing data files, and lose their 2,000 rows".
std::vector<std::string> describe(const EntryRepair& repair);

/// The commit is rejected if `main` has moved since `table`, or a missing file has reappeared.
table::CommitResult commit_entry_repair(const table::Table& table, const EntryRepair& repair,
                                        const Resources& resources);

}  // namespace icekeel::verify
