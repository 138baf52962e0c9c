#include "plan/planners/retained.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/limits.h"
#include "format/history.h"
#include "table/history/cursors.h"
#include "table/replica_mark.h"

namespace icekeel::plan {
namespace {

/// `already_kept` newer commits sit on top of the ref's snapshot.
void keep_ref(const RetentionRules& rules, const SnapshotRef& ref, std::int64_t already_kept,
              std::vector<bool>& retained) {
  const TableMetadata& table = rules.table;
  const Snapshot* head = table.find_snapshot(ref.snapshot_id);
  if (head == nullptr) return;
  if (already_kept == 0) retained[table.position_of(*head)] = true;
  if (!ref.is_branch) return;
  const std::int64_t cutoff = rules.cutoff_ms(ref.max_snapshot_age_ms.value_or(rules.retention.max_age_ms));
  const std::int64_t least = ref.min_snapshots_to_keep.value_or(rules.retention.min_snapshots);
  for (std::int64_t kept = already_kept; const Snapshot* snapshot : ancestors(table, head)) {
    const std::uint32_t position = table.position_of(*snapshot);
    if (kept++ < least || rules.ages.left_ms[position] > cutoff) retained[position] = true;
  }
}

bool has_expired(const RetentionRules& rules, std::string_view name, const SnapshotRef& ref) {
  if (name == main_branch) return false;
  const Snapshot* snapshot = rules.table.find_snapshot(ref.snapshot_id);
  const auto max_age_ms = ref.max_ref_age_ms ? ref.max_ref_age_ms : rules.retention.max_ref_age_ms;
  return snapshot == nullptr || (max_age_ms && snapshot->timestamp_ms < rules.cutoff_ms(*max_age_ms));
}

/// The removed refs are in the order of their names, as the table's refs are.
bool stays(const RetentionRules& rules, const Retained& kept, const std::string& ref) {
  return (!rules.only_main || ref == main_branch) && !std::ranges::binary_search(kept.refs_removed, ref);
}

void keep_by_refs(const RetentionRules& rules, Retained& kept) {
  const TableMetadata& table = rules.table;
  std::vector<bool> on_branch(table.snapshots.size());
  for (const auto& [name, ref] : table.refs) {
    if (rules.only_main && name != main_branch) continue;
    if (has_expired(rules, name, ref)) {
      kept.refs_removed.push_back(name);
      continue;
    }
    keep_ref(rules, ref, name == main_branch ? rules.new_commits : 0, kept.snapshots);
    if (!ref.is_branch) continue;
    for (const Snapshot* snapshot : ancestors(table, table.find_snapshot(ref.snapshot_id)))
      on_branch[table.position_of(*snapshot)] = true;
  }
  for (std::size_t i = 0; i < on_branch.size(); ++i) {
    if (!on_branch[i] && rules.ages.left_ms[i] > rules.cutoff_ms(rules.retention.max_age_ms))
      kept.snapshots[i] = true;
  }
}

void keep_all(const TableMetadata& table, std::span<const Snapshot* const> snapshots, Retained& kept) {
  for (const Snapshot* snapshot : snapshots) kept.snapshots[table.position_of(*snapshot)] = true;
}

void keep_staged(const RetentionRules& rules, Retained& kept) {
  const TableMetadata& table = rules.table;
  const std::vector<const Snapshot*> main = ancestors(table, table.current_snapshot());
  for (const std::int64_t id : rules.ages.staged) {
    if (rules.retention.released.contains(id)) continue;
    const Snapshot* staged = table.find_snapshot(id);
    if (!kept.snapshots[table.position_of(*staged)]) kept.staged.push_back(id);
    kept.snapshots[table.position_of(*staged)] = true;
    // Iceberg Java cherry-picks a partition overwrite only if it can walk from the head back to that write's
    // parent.
    const auto parent = std::ranges::find(main, staged->parent_id, &Snapshot::id);
    if (find_property(staged->summary, "replace-partitions") == "true" && parent != main.end())
      keep_all(table, {main.begin(), parent + 1}, kept);
  }
}

void keep_for_cursors(const TableMetadata& table, Retained& kept) {
  const std::vector<bool> otherwise = kept.snapshots;
  for (const table::Cursor& cursor : table::read_cursors(table)) {
    const std::vector<const Snapshot*> needed = table::snapshots_needed_by(table, cursor);
    const auto would_expire = [&](const Snapshot* snapshot) {
      return !otherwise[table.position_of(*snapshot)];
    };
    if (std::ranges::any_of(needed, would_expire)) kept.cursors.push_back(cursor.name);
    keep_all(table, needed, kept);
  }
}

/// The marks that still count, the most recent first.
std::vector<table::WriterMark> wanted_marks(const RetentionRules& rules, const Snapshot* head) {
  std::vector<table::WriterMark> marks = table::latest_marks(rules.table, head);
  const std::int64_t forget_ms = rules.thresholds.forget_writers_ms;
  std::erase_if(marks, [&](const table::WriterMark& mark) {
    return rules.retention.released.contains(mark.snapshot_id) ||
           (mark.engine == table::StreamEngine::flink && rules.thresholds.keep_flink_checkpoint == 0) ||
           (forget_ms > 0 && mark.committed_ms < rules.cutoff_ms(forget_ms));
  });
  std::ranges::stable_sort(marks, std::greater(), &table::WriterMark::committed_ms);
  return marks;
}

/// Flink gives each submission a new job id, so a table accumulates the marks of jobs that have finished, or
/// whose operator continues in a later job. Beyond the limit, those marks are dropped. Returns how many were
/// dropped.
std::int64_t drop_superseded(std::vector<table::WriterMark>& marks, std::size_t deeper_than) {
  std::set<std::string> operators;
  std::size_t rank = 0;
  std::int64_t expiring = 0;
  std::vector<table::WriterMark> kept;
  for (table::WriterMark& mark : marks) {
    const bool is_superseded = mark.engine == table::StreamEngine::flink &&
                               (!operators.insert(mark.operator_id).second ||
                                table::flink_checkpoint(mark) == std::numeric_limits<std::int64_t>::max());
    if (rank++ < max_carried_marks || !is_superseded) {
      kept.push_back(std::move(mark));
    } else if (mark.depth >= deeper_than) {
      ++expiring;
    }
  }
  marks = std::move(kept);
  return expiring;
}

/// A commit on `main` would stop a replica from being updated, and would prevent the fast-forward of a branch
/// or a staged write that is ahead of `main`.
bool may_carry(const RetentionRules& rules) {
  const TableMetadata& table = rules.table;
  if (!rules.carries_marks || table::is_replica(table)) return false;
  return rules.new_commits > 0 || std::ranges::none_of(table.snapshots, [&](const Snapshot& snapshot) {
           return snapshot.parent_id == table.current_snapshot_id &&
                  std::ranges::find(table.snapshot_log, snapshot.id, &SnapshotLogEntry::snapshot_id) ==
                      table.snapshot_log.end();
         });
}

void keep_marks(const RetentionRules& rules, const std::string& branch, const Snapshot* head,
                Retained& kept) {
  const TableMetadata& table = rules.table;
  const std::vector<const Snapshot*> chain = ancestors(table, head);
  const auto is_kept = [&](const Snapshot* snapshot) -> bool {
    return kept.snapshots[table.position_of(*snapshot)];
  };
  const auto unbroken = static_cast<std::size_t>(std::ranges::find_if_not(chain, is_kept) - chain.begin());
  // Snapshots that only carry marks hold no file of their own, so carrying those marks again gains nothing.
  const auto frees_files = [&](std::size_t from, std::size_t to) {
    return from < to && std::ranges::any_of(
                            std::span(chain).subspan(from, to - from),
                            [&](const Snapshot* snapshot) {
                              return !is_kept(snapshot) && !table::is_carried_mark(*snapshot);
                            });
  };
  std::vector<table::WriterMark> marks = wanted_marks(rules, head);
  const auto sink = std::ranges::find(marks, table::StreamEngine::flink, &table::WriterMark::engine);
  if (!rules.writes_metadata && sink != marks.end() && !chain.back()->parent_id &&
      may_get_vectors_from_flink(table)) {
    if (unbroken < chain.size()) kept.holding.push_back({*sink, branch, /*needs_all_history=*/true});
    return keep_all(table, chain, kept);
  }
  kept.marks_dropped += drop_superseded(marks, unbroken);
  const std::size_t carriable =
      branch == main_branch && may_carry(rules) ? std::min(marks.size(), max_carried_marks) : 0;
  std::size_t held = unbroken;
  for (const table::WriterMark& mark : marks | std::views::drop(carriable)) {
    if (frees_files(unbroken, mark.depth + 1)) kept.holding.push_back({mark, branch});
    held = std::max(held, mark.depth + 1);
  }
  marks.resize(carriable);
  std::erase_if(marks, [&](const table::WriterMark& mark) { return mark.depth < held; });
  const std::size_t reach =
      marks.empty() ? held : std::ranges::max(marks | std::views::transform(&table::WriterMark::depth)) + 1;
  if (frees_files(held, reach)) {
    kept.carried.assign_range(marks | std::views::reverse);
  } else {
    held = reach;
  }
  keep_all(table, std::span(chain).first(held), kept);
}

}  // namespace

std::int64_t RetentionRules::cutoff_ms(std::int64_t age_ms) const {
  return now_ms - std::min(age_ms, limits::magnitude);
}

Retained find_retained(const RetentionRules& rules) {
  Retained kept{.snapshots = std::vector<bool>(rules.table.snapshots.size())};
  keep_by_refs(rules, kept);
  keep_staged(rules, kept);
  keep_for_cursors(rules.table, kept);
  for (const auto& [name, ref] : rules.table.refs) {
    if (ref.is_branch && stays(rules, kept, name))
      keep_marks(rules, name, rules.table.find_snapshot(ref.snapshot_id), kept);
  }
  return kept;
}

std::vector<bool> kept_by_ref(const RetentionRules& rules, const SnapshotRef& ref) {
  std::vector<bool> kept(rules.table.snapshots.size());
  keep_ref(rules, ref, 0, kept);
  return kept;
}

EngineLimits limits_for_engines(const RetentionRules& rules, const Retained& kept) {
  const TableMetadata& table = rules.table;
  std::vector<bool> by_engine(table.snapshots.size());
  std::vector<bool> by_statement(table.snapshots.size(), true);
  for (const auto& [name, ref] : table.refs) {
    if (!stays(rules, kept, name)) continue;
    const Snapshot* head = table.find_snapshot(ref.snapshot_id);
    if (!ref.is_branch) {
      if (head != nullptr) by_engine[table.position_of(*head)] = true;
      continue;
    }
    // An engine may make more commits than the plan expects, so the minimum snapshot count cannot be relied
    // on for `main`.
    const bool moves = name == main_branch && rules.new_commits > 0;
    std::int64_t least = moves ? 0 : ref.min_snapshots_to_keep.value_or(rules.retention.min_snapshots);
    const std::int64_t cutoff = rules.cutoff_ms(ref.max_snapshot_age_ms.value_or(rules.retention.max_age_ms));
    for (const Snapshot* snapshot : ancestors(table, head)) {
      if (least-- > 0 || snapshot->timestamp_ms >= cutoff) by_engine[table.position_of(*snapshot)] = true;
      if (ref.max_snapshot_age_ms) by_statement[table.position_of(*snapshot)] = false;
    }
  }
  EngineLimits engine;
  for (std::size_t i = 0; i < by_engine.size(); ++i) {
    const std::int64_t committed_ms = table.snapshots[i].timestamp_ms;
    const bool is_young = by_statement[i] && committed_ms >= rules.cutoff_ms(rules.retention.max_age_ms);
    if (!kept.snapshots[i] || by_engine[i] || is_young) continue;
    engine.keep_from_ms = std::min(engine.keep_from_ms.value_or(committed_ms), committed_ms);
    engine.is_overridden = engine.is_overridden || !by_statement[i];
  }
  return engine;
}

}  // namespace icekeel::plan
