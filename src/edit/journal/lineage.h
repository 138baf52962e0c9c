#pragma once

// Which entries of a journal count on a branch.

#include "edit/journal/journal.h"
#include "table/table.h"

namespace icekeel::edit {

/// In the summary of a snapshot that was restored from quarantine: the highest sequence number that it holds.
constexpr const char* restored_number_key = "icekeel.restored-sequence-number";

/// By entry: whether the branch's history has its snapshot, or a cherry-pick of it. A branch that does not
/// exist yet has the history of `main`. Where snapshots have expired, earlier metadata files are read.
std::vector<bool> entries_on(const table::Table& table, const std::string& branch, const Journal& journal);

/// Brings `is_undone` and `kept_on` up to date.
void note_undone(const table::Table& table, Journal& journal);

}  // namespace icekeel::edit
