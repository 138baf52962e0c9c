#pragma once

// Write-audit-publish: fast-forwarding and cherry-picking between branches.

#include "edit/refs.h"
#include "table/write/snapshot_change.h"

namespace icekeel::edit {

/// The summary key that names the command, if the command replaces rows. Such a commit may look like an
/// append, but only because the branch had no rows to replace.
constexpr const char* replacing_write_key = "icekeel.replacing-write";

/// The summary key that lists the field ids which a merge matched rows on.
constexpr const char* merge_keys_key = "icekeel.merge-key-ids";
/// The summary key that names the bookmark which records the snapshot's inputs.
constexpr const char* bookmark_summary_key = "icekeel.bookmark";

/// Throws unless `to` descends from the branch's head. Main need not exist yet.
RefChange plan_fast_forward(const TableMetadata& table, const std::string& branch, const std::string& to);

/// Throws if the fast-forward would bring rows to which an upserting sink's deletes do not apply.
void check_sink_reaches(const table::Table& table, const RefChange& fast_forward);

/// A planned cherry-pick: the source snapshot, and the change that appends its files.
struct CherryPick {
  std::int64_t source_id = 0;
  table::SnapshotChange change;
};

/// Plans to append the files that one append added. If `source` is a branch, its one commit that `onto` lacks
/// is picked. Throws for any other kind of commit, since the files that it removed may have changed. Also
/// throws if `onto` already has the commit.
CherryPick plan_cherry_pick(const table::Table& table, const std::string& source, const std::string& onto,
                            Workers& workers);

/// Whether the snapshot has no parent, and keeps no files of an earlier snapshot. PyIceberg's expiry erases
/// the parent of the oldest snapshot that it keeps, so a missing parent alone proves little.
bool could_be_first(const Snapshot& snapshot);

/// Returns the ids of the chain of snapshots that this one was cherry-picked from, with the original last.
std::vector<std::int64_t> picked_from(const TableMetadata& table, const Snapshot& snapshot);

}  // namespace icekeel::edit
