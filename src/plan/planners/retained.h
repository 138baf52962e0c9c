#pragma once

// Decides which snapshots a table keeps. These are the spec's retention rules, with two changes: a snapshot's
// age counts from when it stopped being a branch head, and snapshots that streaming writers, staged writes
// and cursors still need are kept.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/retention.h"
#include "table/history/snapshot_ages.h"
#include "table/history/writer_marks.h"

namespace icekeel::plan {

/// The marks of this many writers are carried forward, the most recent first.
constexpr std::size_t max_carried_marks = 32;

/// The inputs that decide which snapshots are retained.
struct RetentionRules {
  const TableMetadata& table;
  const table::SnapshotAges& ages;
  const policy::Retention& retention;
  const policy::Thresholds& thresholds;
  std::int64_t now_ms = 0;
  /// Commits that earlier steps will have made on `main`. They count towards the snapshots to keep.
  std::int64_t new_commits = 0;
  /// As if every other branch and tag had been dropped.
  bool only_main = false;
  /// Writer marks may be copied to a new snapshot, instead of keeping the history back to them.
  bool carries_marks = true;
  /// icekeel writes the metadata file itself. If a REST server does, the oldest retained snapshot still names
  /// its expired parent.
  bool writes_metadata = true;

  std::int64_t cutoff_ms(std::int64_t age_ms) const;
};

/// A writer mark that keeps snapshots past the retention.
struct HoldingMark {
  table::WriterMark mark;
  std::string branch;
  /// The whole history is kept, because the mark's job would fail if the oldest snapshot named an expired
  /// parent.
  bool needs_all_history = false;
};

/// The snapshots and refs that survive an expiry, and the writer marks and staged writes involved.
struct Retained {
  /// Indexed by snapshot.
  std::vector<bool> snapshots;
  std::vector<std::string> refs_removed;
  /// The marks to carry forward on `main` before their snapshots expire.
  std::vector<table::WriterMark> carried;
  std::vector<HoldingMark> holding;
  /// The number of marks beyond `max_carried_marks` whose jobs have finished or been replaced. They expire.
  std::int64_t marks_dropped = 0;
  /// Staged writes that are kept past their age.
  std::vector<std::int64_t> staged;
  /// The cursors that keep snapshots past their age.
  std::vector<std::string> cursors;
};

/// The caller must check `retention.forbidden`.
Retained find_retained(const RetentionRules& rules);

/// Returns, for each snapshot, whether `ref` keeps it.
std::vector<bool> kept_by_ref(const RetentionRules& rules, const SnapshotRef& ref);

/// The limits that make another engine's expiry keep the same snapshots. Other engines count a snapshot's age
/// from its commit, and ignore writer marks.
struct EngineLimits {
  /// The commit time of the oldest retained snapshot that the engine would otherwise expire.
  std::optional<std::int64_t> keep_from_ms;
  /// Such a snapshot is on a branch with its own maximum age, which overrides any age that a statement can
  /// give.
  bool is_overridden = false;
};
EngineLimits limits_for_engines(const RetentionRules& rules, const Retained& kept);

}  // namespace icekeel::plan
