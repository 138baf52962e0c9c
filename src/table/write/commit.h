#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/calendar.h"
#include "base/resources.h"
#include "table/table.h"

namespace icekeel::table {

/// How a commit ended, after all its retries.
enum class CommitOutcome : std::uint8_t {
  committed,
  /// The commit conflicted with another writer. Nothing changed, and it is safe to run the command again.
  rejected,
  /// The catalog may or may not have applied the commit. Nothing may be deleted, and the commit must not be
  /// resent.
  unknown,
};

/// The outcome of a commit, and the table afterwards.
struct CommitResult {
  CommitOutcome outcome = CommitOutcome::committed;
  /// Why the commit was rejected, or why its outcome is unknown.
  std::string reason;
  /// The table after the commit if it succeeded, and otherwise the table as last loaded.
  Table table;
  /// The snapshot that the commit added, or may have added.
  std::optional<std::int64_t> snapshot_id;
  /// Zero if the outcome is `committed` because there was nothing to change.
  int attempts = 0;
};

/// Throws unless this release could commit to the table as it was named, whoever owns its files.
void check_committable(const Table& table);

/// Throws unless icekeel may change the table. Call this before writing any file.
void check_writable(const Table& table);

/// The updates that an operation proposes for one commit attempt, or the conflict that it found.
struct Proposal {
  /// Empty if the table needs no change.
  std::vector<TableUpdate> updates;
  /// Why the change can no longer be made.
  std::optional<std::string> conflict;
};
/// Called afresh for every attempt. `now_ms` is the time that the commit will record.
using Proposer = std::function<Proposal(const Table& current, std::int64_t now_ms)>;

/// The only commit loop. It reloads, proposes and commits, and after a conflict it backs off and retries as
/// the table's `commit.retry.*` properties allow. `base` is the table that the change was planned on. If this
/// throws, nothing was committed.
CommitResult commit_updates(const Table& base, const Proposer& propose, const Resources& resources);

}  // namespace icekeel::table
