#pragma once

// Taking broken entries out of the head of `main`. No file is touched, and the old snapshot stays.

#include <string>
#include <vector>

#include "table/write/commit.h"
#include "verify/check/check.h"

namespace icekeel::verify {

struct EntryRepair {
  /// The problems that it removes.
  std::vector<Problem> removals;
  /// Damaged deletes that it leaves, for want of leave to bring their rows back.
  std::int64_t deletes_left = 0;
};

/// Throws where removal is the wrong cure: the table does not load, or its files can be had back.
EntryRepair plan_entry_repair(const CheckReport& report, bool may_drop_deletes);

/// Orders such as "remove 2 missing data files, and lose their 2,000 rows".
std::vector<std::string> describe(const EntryRepair& repair);

/// Rejected if `main` has moved since `table`, or a file has come back.
table::CommitResult commit_entry_repair(const table::Table& table, const EntryRepair& repair,
                                        const Resources& resources);

}  // namespace icekeel::verify
