#pragma once

#include <span>
#include <vector>

#include "table/history/writer_marks.h"
#include "table/write/commit.h"

namespace icekeel {

/// Commits an empty `replace` to `main` for each mark, with the mark in its summary, and stops at the first
/// that is not committed. Each attempt looks again at what the writer would find at the head: if that is no
/// longer this mark, the writer has committed meanwhile, and its mark is passed over. Returns each commit.
std::vector<CommitResult> carry_marks(const Table& table, std::span<const WriterMark> marks,
                                      const CommitContext& context);

/// After a rollback from `before`: carries the marks that only the undone commits still had for their idle
/// writers, since the commits that first bore them have expired.
std::vector<CommitResult> carry_undone_marks(const TableMetadata& before, const Table& after,
                                             const CommitContext& context);

}  // namespace icekeel
