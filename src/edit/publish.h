#pragma once

// Bringing what was written and audited on one branch to another.

#include "edit/refs.h"
#include "table/write/snapshot_change.h"

namespace icekeel::edit {

/// In a snapshot's summary: the command, if it replaces rows. Such a commit may only add rows, as an append
/// does, but it did so because the branch had none to replace.
constexpr const char* replacing_write_key = "icekeel.replacing-write";

/// In a snapshot's summary: the bookmark that has its inputs.
constexpr const char* bookmark_summary_key = "icekeel.bookmark";

/// Throws unless `to` descends from the branch's head. Main need not exist yet.
RefChange plan_fast_forward(const TableMetadata& table, const std::string& branch, const std::string& to);

/// Throws if the fast-forward would bring rows that an upserting sink's deletes do not reach.
void check_sink_reaches(const table::Table& table, const RefChange& fast_forward);

struct CherryPick {
  std::int64_t source_id = 0;
  table::SnapshotChange change;
};

/// For the files that one append added. A branch stands for its one commit that `onto` lacks. Throws for any
/// other kind of commit, since what it removed may have changed; and if `onto` has it already.
CherryPick plan_cherry_pick(const table::Table& table, const std::string& source, const std::string& onto,
                            Workers& workers);

/// Whether it has no parent, and kept nothing of an earlier snapshot. PyIceberg's expiry erases the parent of
/// the oldest snapshot that it keeps, so the lack of one shows little.
bool could_be_first(const Snapshot& snapshot);

/// The ids of the snapshots that this one is a cherry-pick of, however many times over; the first of them
/// last.
std::vector<std::int64_t> picked_from(const TableMetadata& table, const Snapshot& snapshot);

}  // namespace icekeel::edit
