#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"
#include "plan/planners/retained.h"

namespace icekeel::plan {

/// The files that an expiry deletes from storage.
struct Freed {
  table::Tally content;
  table::Tally metadata;

  std::int64_t bytes() const { return content.bytes + metadata.bytes; }
  std::int64_t objects() const { return content.files + metadata.files; }
};

/// The planned snapshot expiry of one table.
struct Expiry {
  /// Indexed by snapshot.
  std::vector<bool> retained;
  std::int64_t snapshots_removed = 0;
  /// Running the plan may remove at most these snapshots, and the refs in `refs_removed`.
  std::vector<std::int64_t> removed_ids;
  std::vector<std::string> refs_removed;
  /// Unknown if part of the history cannot be read.
  std::optional<Freed> freed;
  /// An `older_than` timestamp that expires exactly these snapshots. It comes from the snapshots and not from
  /// the clock, so a statement that is run next week does no more than was forecast.
  std::int64_t older_than_ms = 0;
  // These five are described in `Retained`.
  std::vector<table::WriterMark> carried;
  std::vector<HoldingMark> holding;
  std::int64_t marks_dropped = 0;
  std::vector<std::int64_t> staged;
  std::vector<std::string> cursors;
  /// The last append on `main`, if it expires. A streaming reader that has caught up would resume from that
  /// snapshot.
  std::optional<std::int64_t> last_append;
  /// The commit time of the oldest snapshot that the plan keeps, but that another engine might expire under
  /// the same retention.
  std::optional<std::int64_t> keep_from_ms;
  /// That snapshot is on a branch with its own maximum age, which overrides any age that a statement can
  /// give.
  bool engines_would_expire_more = false;
  /// The earliest time that time travel reaches, before and after the expiry. The second is absent if only
  /// the repair's own commits remain.
  std::optional<std::int64_t> time_travel_from_ms;
  std::optional<std::int64_t> time_travel_after_ms;
  /// The span of history that is lost.
  std::int64_t time_travel_lost_ms = 0;
};

/// Hypothetical changes to a table, under which an expiry is planned.
struct ExpiryAssumptions {
  /// Commits that earlier steps will have made on `main`. They count towards the snapshots to keep.
  std::int64_t new_commits = 0;
  /// Plan as if every other branch and tag had been dropped.
  bool only_main = false;
};

/// The caller must check `retention.forbidden`.
Expiry plan_expiry(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                   const ExpiryAssumptions& assumed = {});

/// Returns, for each snapshot, whether `ref` keeps it under `retention`.
std::vector<bool> kept_by_ref(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                              const SnapshotRef& ref);

/// The files that would be freed if only `retained` and the current snapshot were kept.
std::optional<Freed> freed_without(const analysis::ManifestStats& stats, const std::vector<bool>& retained);

}  // namespace icekeel::plan
