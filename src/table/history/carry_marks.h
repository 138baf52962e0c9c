#pragma once

#include <span>
#include <vector>

#include "table/history/writer_marks.h"
#include "table/write/commit.h"

namespace icekeel::table {

/// The summary keys of a snapshot restored from quarantine, which identify the expired snapshot that it
/// replaces.
constexpr const char* restored_id_key = "icekeel.restored-snapshot-id";
constexpr const char* restored_time_key = "icekeel.restored-timestamp-ms";

/// Commits an empty `replace` snapshot to `main` for each writer mark, with the mark in its summary, and
/// stops at the first commit that fails. Each attempt rechecks which mark the writer would find from the
/// head. If that is no longer this mark, the writer has committed concurrently, and the mark is skipped.
/// Returns the result of each commit.
std::vector<CommitResult> carry_marks(const Table& table, std::span<const WriterMark> marks,
                                      const Resources& resources);

/// Call this after a rollback from `before`. It carries forward each writer's last mark from before the
/// rollback target, if snapshot expiry has removed that mark from the target's own history.
std::vector<CommitResult> carry_undone_marks(const TableMetadata& before, const Table& after,
                                             const Resources& resources);

}  // namespace icekeel::table
