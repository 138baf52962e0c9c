#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"
#include "plan/planners/retained.h"

namespace icekeel::plan {

/// Objects that leave storage.
struct Freed {
  table::Tally content;
  table::Tally metadata;

  std::int64_t bytes() const { return content.bytes + metadata.bytes; }
  std::int64_t objects() const { return content.files + metadata.files; }
};

struct Expiry {
  /// By snapshot.
  std::vector<bool> retained;
  std::int64_t snapshots_removed = 0;
  /// With `refs_removed`, the most that carrying the plan out may remove.
  std::vector<std::int64_t> removed_ids;
  std::vector<std::string> refs_removed;
  /// Unknown if part of the history cannot be read.
  std::optional<Freed> freed;
  /// An `older_than` that expires just these snapshots. It is taken from them, not from the clock, so a
  /// statement that is run next week does no more than was forecast.
  std::int64_t older_than_ms = 0;
  // As in `Retained`.
  std::vector<table::WriterMark> carried;
  std::vector<HoldingMark> holding;
  std::int64_t marks_dropped = 0;
  std::vector<std::int64_t> staged;
  /// The last append of `main`, if it expires. A streaming reader that has caught up rests on it.
  std::optional<std::int64_t> last_append;
  /// The oldest snapshot that the plan keeps and another engine, left to the retention, might not.
  std::optional<std::int64_t> keep_from_ms;
  /// It is on a branch with an age of its own, which overrides any that a statement can give.
  bool engines_would_expire_more = false;
  /// The earliest instant that time travel reaches. Afterwards, absent if only the repair's own commits
  /// remain.
  std::optional<std::int64_t> time_travel_from_ms;
  std::optional<std::int64_t> time_travel_after_ms;
  /// The span of history that is lost.
  std::int64_t time_travel_lost_ms = 0;
};

struct ExpiryAssumptions {
  /// Commits that earlier steps will have made on `main`. They count towards the snapshots to keep.
  std::int64_t new_commits = 0;
  /// Plan as if every other branch and tag had been dropped.
  bool only_main = false;
};

/// `retention.forbidden` is for the caller to honour.
Expiry plan_expiry(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                   const ExpiryAssumptions& assumed = {});

/// By snapshot: those that one ref keeps under `retention`.
std::vector<bool> kept_by_ref(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                              const SnapshotRef& ref);

/// What would be freed if only `retained` were kept, and the current snapshot.
std::optional<Freed> freed_without(const analysis::ManifestStats& stats, const std::vector<bool>& retained);

}  // namespace icekeel::plan
