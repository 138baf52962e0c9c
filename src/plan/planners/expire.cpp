#include "plan/planners/expire.h"

#include <algorithm>
#include <ranges>

#include "format/history.h"

namespace icekeel::plan {
namespace {

std::int64_t older_than_ms(const TableMetadata& metadata, std::int64_t cutoff) {
  std::optional<std::int64_t> newest_expirable;
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (snapshot.timestamp_ms < cutoff)
      newest_expirable = std::max(newest_expirable, std::optional(snapshot.timestamp_ms));
  }
  return newest_expirable ? *newest_expirable + 1 : 0;
}

/// Time travel follows the snapshot log, and stops at the newest entry whose snapshot is gone.
std::optional<std::int64_t> earliest_reachable_ms(const TableMetadata& metadata,
                                                  const std::vector<bool>& retained) {
  std::vector<SnapshotLogEntry> log = metadata.snapshot_log;
  if (log.empty()) {
    for (const Snapshot* snapshot : std::views::reverse(ancestors(metadata, metadata.current_snapshot()))) {
      log.push_back({snapshot->timestamp_ms, snapshot->id});
    }
  }
  std::optional<std::int64_t> earliest;
  for (const SnapshotLogEntry& entry : std::views::reverse(log)) {
    const Snapshot* snapshot = metadata.find_snapshot(entry.snapshot_id);
    if (snapshot == nullptr || !retained[metadata.position_of(*snapshot)]) break;
    earliest = entry.timestamp_ms;
  }
  return earliest;
}

void forecast_time_travel(const analysis::TableAnalysis& analysis, Expiry& expiry) {
  const TableMetadata& metadata = analysis.metadata();
  expiry.time_travel_from_ms = earliest_reachable_ms(metadata, std::vector(metadata.snapshots.size(), true));
  expiry.time_travel_after_ms = earliest_reachable_ms(metadata, expiry.retained);
  if (!expiry.time_travel_from_ms) return;
  const std::int64_t until_ms = expiry.time_travel_after_ms.value_or(analysis.now_ms);
  expiry.time_travel_lost_ms = std::max<std::int64_t>(until_ms - *expiry.time_travel_from_ms, 0);
}

std::optional<std::int64_t> expiring_last_append(const TableMetadata& metadata,
                                                 const std::vector<bool>& retained) {
  const auto chain = ancestors(metadata, metadata.current_snapshot());
  const auto append = std::ranges::find(chain, Operation::append, &Snapshot::operation);
  if (append == chain.end() || retained[metadata.position_of(**append)]) return std::nullopt;
  return (*append)->id;
}

}  // namespace

std::vector<bool> kept_by_ref(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                              const SnapshotRef& ref) {
  return kept_by_ref({analysis.metadata(), analysis.ages, retention, analysis.thresholds, analysis.now_ms},
                     ref);
}

std::optional<Freed> freed_without(const analysis::ManifestStats& stats, const std::vector<bool>& retained) {
  if (!stats.history.unreadable.empty()) return std::nullopt;
  const analysis::SnapshotFilter kept(retained);
  Freed freed;
  for (const analysis::RetainedFiles& holding : stats.history.retained_files) {
    if (kept.meets(holding.holders)) continue;
    freed.content += holding.content;
    freed.metadata += holding.metadata;
  }
  return freed;
}

Expiry plan_expiry(const analysis::TableAnalysis& analysis, const policy::Retention& retention,
                   const ExpiryAssumptions& assumed) {
  const TableMetadata& metadata = analysis.metadata();
  const table::SnapshotAges alone =
      assumed.only_main ? table::ages_on_main(metadata, analysis.now_ms) : table::SnapshotAges{};
  RetentionRules rules{metadata,         assumed.only_main ? alone : analysis.ages,
                       retention,        analysis.thresholds,
                       analysis.now_ms,  assumed.new_commits,
                       assumed.only_main};
  rules.writes_metadata = analysis.table.is_written_by_clients();
  Retained kept = find_retained(rules);
  rules.carries_marks = rules.writes_metadata = false;
  const bool engines_need_more = !kept.carried.empty() || may_get_vectors_from_flink(metadata);
  const EngineLimits engine = limits_for_engines(rules, engines_need_more ? find_retained(rules) : kept);
  const std::int64_t cutoff = rules.cutoff_ms(retention.max_age_ms);
  Expiry expiry{
      .retained = std::move(kept.snapshots),
      .refs_removed = std::move(kept.refs_removed),
      .older_than_ms = older_than_ms(metadata, std::min(cutoff, engine.keep_from_ms.value_or(cutoff))),
      .carried = std::move(kept.carried),
      .holding = std::move(kept.holding),
      .marks_dropped = kept.marks_dropped,
      .staged = std::move(kept.staged),
      .cursors = std::move(kept.cursors),
      .keep_from_ms = engine.keep_from_ms,
      .engines_would_expire_more = engine.is_overridden};
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!expiry.retained[metadata.position_of(snapshot)]) expiry.removed_ids.push_back(snapshot.id);
  }
  expiry.snapshots_removed = std::ssize(expiry.removed_ids);
  expiry.freed = freed_without(analysis.stats, expiry.retained);
  expiry.last_append = expiring_last_append(metadata, expiry.retained);
  forecast_time_travel(analysis, expiry);
  return expiry;
}

}  // namespace icekeel::plan
