#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/calendar.h"
#include "base/events.h"
#include "table/table.h"

namespace icekeel {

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
  int attempts = 0;
};

struct CommitContext {
  Events events;
  /// The time to record. It is raised to the latest time in the table's metadata if it is behind that.
  std::function<std::int64_t()> clock = current_time_ms;
};

/// Throws unless this release may change the table, so call it before any file is written.
void check_writable(const Table& table);

}  // namespace icekeel
