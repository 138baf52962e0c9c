#pragma once

#include <span>
#include <vector>

#include "table/history/writer_marks.h"
#include "table/write/commit.h"

namespace icekeel::table {

/// In the summary of a snapshot that was restored from quarantine: the expired one that it stands for.
constexpr const char* restored_id_key = "icekeel.restored-snapshot-id";
constexpr const char* restored_time_key = "icekeel.restored-timestamp-ms";

/// Commits an empty `replace` to `main` for each mark, with the mark in its summary, and stops at the first
/// that is not committed. Each attempt looks again at what the writer would find at the head: if that is no
/// longer this mark, the writer has committed meanwhile, and its mark is passed over. Returns each commit.
std::vector<CommitResult> carry_marks(const Table& table, std::span<const WriterMark> marks,
                                      const Resources& resources);

/// After a rollback from `before`: carries each writer's last mark from before the target, if the target's
/// own history has lost it to an expiry.
std::vector<CommitResult> carry_undone_marks(const TableMetadata& before, const Table& after,
                                             const Resources& resources);

}  // namespace icekeel::table
