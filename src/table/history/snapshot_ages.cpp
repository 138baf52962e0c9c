#include "table/history/snapshot_ages.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "base/text.h"
#include "format/history.h"

namespace icekeel::table {
namespace {

void raise_left(const TableMetadata& table, std::optional<std::int64_t> id, std::int64_t until_ms,
                std::vector<std::int64_t>& left_ms) {
  if (const Snapshot* snapshot = table.find_snapshot(id)) {
    std::int64_t& left = left_ms[table.position_of(*snapshot)];
    left = std::max(left, until_ms);
  }
}

/// A snapshot stopped being a head no earlier than its child's commit, and no earlier than the snapshot log
/// says.
std::vector<std::int64_t> recorded_times(const TableMetadata& table) {
  std::vector<std::int64_t> left_ms(std::from_range,
                                    table.snapshots | std::views::transform(&Snapshot::timestamp_ms));
  for (const Snapshot& snapshot : table.snapshots)
    raise_left(table, snapshot.parent_id, snapshot.timestamp_ms, left_ms);
  for (const auto& [entry, next] : table.snapshot_log | std::views::pairwise)
    raise_left(table, entry.snapshot_id, next.timestamp_ms, left_ms);
  // A writer that does not log a rollback leaves this as the only sign of one.
  if (!table.snapshot_log.empty() && table.snapshot_log.back().snapshot_id != table.current_snapshot_id)
    raise_left(table, table.snapshot_log.back().snapshot_id, table.last_updated_ms, left_ms);
  return left_ms;
}

/// Snapshots that a rollback undid, or that were on a dropped branch, all stopped being reachable when the
/// newest of them did.
void spread_off_branches(const TableMetadata& table, const std::vector<std::int64_t>& branch_heads,
                         std::vector<std::int64_t>& left_ms) {
  std::vector<bool> settled(table.snapshots.size());
  const auto walk = [&](const Snapshot* snapshot, std::optional<std::int64_t> until_ms) {
    for (; snapshot != nullptr && !settled[table.position_of(*snapshot)];
         snapshot = table.find_snapshot(snapshot->parent_id)) {
      settled[table.position_of(*snapshot)] = true;
      if (until_ms) raise_left(table, snapshot->id, *until_ms, left_ms);
    }
  };
  for (const std::int64_t id : branch_heads) walk(table.find_snapshot(id), std::nullopt);
  std::vector<std::pair<std::int64_t, std::size_t>> latest_first;
  for (std::size_t i = 0; i < settled.size(); ++i) {
    if (!settled[i]) latest_first.emplace_back(left_ms[i], i);
  }
  std::ranges::sort(latest_first, std::greater());
  for (const auto& [until_ms, i] : latest_first) walk(&table.snapshots[i], until_ms);
}

/// When each snapshot that was cherry-picked, and each `wap.id`, was published on `main`.
struct Publications {
  explicit Publications(const TableMetadata& table) {
    for (const Snapshot* snapshot : ancestors(table, table.current_snapshot())) {
      if (const auto id = find_property(snapshot->summary, "source-snapshot-id").and_then(parse_integer))
        by_id[*id] = snapshot->timestamp_ms;
      if (const auto id = find_property(snapshot->summary, "published-wap-id"))
        by_wap_id[*id] = snapshot->timestamp_ms;
    }
  }

  std::optional<std::int64_t> time_of(const Snapshot& staged) const {
    if (by_id.contains(staged.id)) return by_id.at(staged.id);
    const auto wap_id = find_property(staged.summary, "wap.id");
    return wap_id && by_wap_id.contains(*wap_id) ? std::optional(by_wap_id.at(*wap_id)) : std::nullopt;
  }

  std::unordered_map<std::int64_t, std::int64_t> by_id;
  std::unordered_map<std::string_view, std::int64_t> by_wap_id;
};

/// An instant by which `main` had moved on from the snapshot `head`, which may since have expired.
std::int64_t after_head_ms(const TableMetadata& table, std::int64_t head, std::int64_t now_ms) {
  const std::vector<const Snapshot*> chain = ancestors(table, table.current_snapshot());
  const auto child = std::ranges::find(chain, head, &Snapshot::parent_id);
  if (child != chain.end()) return (*child)->timestamp_ms;
  return chain.empty() || table.find_snapshot(head) != nullptr ? now_ms : chain.back()->timestamp_ms;
}

void judge_tips(const TableMetadata& table, const RefHistory& history, std::int64_t now_ms,
                SnapshotAges& ages) {
  const Unreferenced noted = read_unreferenced(table);
  const Publications publications(table);
  const std::vector<const Snapshot*> main = ancestors(table, table.current_snapshot());
  for (const Snapshot* tip : unreferenced_tips(table)) {
    const auto note = noted.find(tip->id);
    const auto seen_at = note == noted.end() ? std::nullopt : note->second;
    const bool was_staged =
        tip->summary.contains("wap.id") || history.staged.contains(tip->id) || note != noted.end();
    if (const auto published_ms = publications.time_of(*tip)) {
      // The staged snapshot must expire no later than the commit that shows that it was published.
      raise_left(table, tip->id, *published_ms, ages.left_ms);
    } else if (was_staged && !seen_at) {
      ages.staged.push_back(tip->id);
      // The record allows a later cherry-pick, so the history must still show that `main` never had the
      // snapshot.
      if (note != noted.end() || history.staged.contains(tip->id) || main.empty() ||
          !main.back()->parent_id || main.back()->timestamp_ms <= tip->timestamp_ms)
        ages.unreferenced.emplace(tip->id, std::nullopt);
    } else if (history.known_from_ms > tip->timestamp_ms) {
      const std::int64_t by_note_ms = seen_at ? after_head_ms(table, *seen_at, now_ms) : now_ms;
      raise_left(table, tip->id, std::min(history.known_from_ms, by_note_ms), ages.left_ms);
      if (table.current_snapshot_id)
        ages.unreferenced.emplace(tip->id, seen_at.value_or(*table.current_snapshot_id));
    }
  }
}

}  // namespace

SnapshotAges snapshot_ages(const TableMetadata& table, const RefHistory& history, std::int64_t now_ms) {
  SnapshotAges ages{.left_ms = recorded_times(table)};
  std::set<std::int64_t> heads;
  std::vector<std::int64_t> branch_heads;
  for (const SnapshotRef& ref : std::views::values(table.refs)) {
    heads.insert(ref.snapshot_id);
    if (ref.is_branch) branch_heads.push_back(ref.snapshot_id);
  }
  for (const auto& [id, until_ms] : history.head_until_ms) {
    // A tag keeps its own snapshot, but must not reset the age of that snapshot's ancestors.
    if (!heads.contains(id)) raise_left(table, id, until_ms, ages.left_ms);
  }
  judge_tips(table, history, now_ms, ages);
  spread_off_branches(table, branch_heads, ages.left_ms);
  for (const std::int64_t id : heads) raise_left(table, id, now_ms, ages.left_ms);
  return ages;
}

SnapshotAges ages_on_main(const TableMetadata& table, std::int64_t now_ms) {
  SnapshotAges ages{.left_ms = recorded_times(table)};
  judge_tips(table, {}, now_ms, ages);
  raise_left(table, table.current_snapshot_id, now_ms, ages.left_ms);
  return ages;
}

}  // namespace icekeel::table
