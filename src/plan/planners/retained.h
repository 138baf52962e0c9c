#pragma once

// Which snapshots a table keeps. These are the spec's rules, with ages that count from when a snapshot
// stopped being a head, and with what streaming writers and staged writes still need.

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
  /// Marks may be carried forward, in place of keeping the history that leads to them.
  bool carries_marks = true;
  /// Otherwise the oldest snapshot that is kept goes on naming its expired parent.
  bool writes_metadata = true;

  std::int64_t cutoff_ms(std::int64_t age_ms) const;
};

/// A mark that keeps snapshots past their age.
struct HoldingMark {
  table::WriterMark mark;
  std::string branch;
  /// Not for the mark's sake, but because its job would fail on a history that has a gap at its start.
  bool needs_all_history = false;
};

struct Retained {
  /// By snapshot.
  std::vector<bool> snapshots;
  std::vector<std::string> refs_removed;
  /// To be carried forward on `main` before the others expire.
  std::vector<table::WriterMark> carried;
  std::vector<HoldingMark> holding;
  /// Marks past the limit whose jobs have finished or been replaced. They expire.
  std::int64_t marks_dropped = 0;
  /// Staged writes that are kept past their age.
  std::vector<std::int64_t> staged;
};

/// `retention.forbidden` is for the caller to honour.
Retained find_retained(const RetentionRules& rules);

/// By snapshot: those that one ref keeps.
std::vector<bool> kept_by_ref(const RetentionRules& rules, const SnapshotRef& ref);

/// What another engine needs to be told, so that it keeps all of `kept`. It counts ages from the commit, and
/// knows of no marks.
struct EngineLimits {
  /// The commit time of the oldest snapshot that it would not keep by itself.
  std::optional<std::int64_t> keep_from_ms;
  /// One of those is on a branch with an age of its own, which overrides any that a statement can give.
  bool is_overridden = false;
};
EngineLimits limits_for_engines(const RetentionRules& rules, const Retained& kept);

}  // namespace icekeel::plan
