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

enum class CommitOutcome : std::uint8_t {
  committed,
  /// Another writer got in the way. Nothing changed, and it is safe to run the command again.
  rejected,
  /// The catalog may or may not have taken it. Nothing may be deleted, and nothing sent again.
  unknown,
};

struct CommitResult {
  CommitOutcome outcome = CommitOutcome::committed;
  /// Why it was rejected, or is unknown.
  std::string reason;
  /// With the commit in it, if it was committed; otherwise as last loaded.
  Table table;
  /// The snapshot that it added, or may have added.
  std::optional<std::int64_t> snapshot_id;
  /// Zero if it is committed because there was nothing to change.
  int attempts = 0;
};

/// Throws unless this release could commit to the table as it was named, whoever owns its files.
void check_committable(const Table& table);

/// Throws unless the table is ours to change, so call it before any file is written.
void check_writable(const Table& table);

/// What an operation makes of the table as it now is.
struct Proposal {
  /// None, if the table is already as it should be.
  std::vector<TableUpdate> updates;
  /// Why the change can no longer be made.
  std::optional<std::string> conflict;
};
/// Called afresh for every attempt. `now_ms` is the time that the commit will record.
using Proposer = std::function<Proposal(const Table& current, std::int64_t now_ms)>;

/// The one commit loop: reloads, proposes, commits and, on losing a race, waits and goes round again, as the
/// table's `commit.retry.*` properties say. `base` is the table that the change was worked out on.
/// If it throws, nothing was committed.
CommitResult commit_updates(const Table& base, const Proposer& propose, const Resources& resources);

}  // namespace icekeel::table
