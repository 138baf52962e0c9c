#include "health/planners/expire.h"

#include <algorithm>
#include <ranges>

#include "format/history.h"
#include "format/limits.h"

namespace icekeel {
namespace {

std::int64_t cutoff_ms(const Survey& survey, std::int64_t age_ms) {
  return survey.now_ms - std::min(age_ms, limits::magnitude);
}

/// `already_kept` newer commits sit on top of the ref's snapshot.
void keep_ref(const Survey& survey, const Retention& retention, const SnapshotRef& ref,
              std::int64_t already_kept, std::vector<bool>& retained) {
  const TableMetadata& metadata = survey.metadata();
  const Snapshot* head = metadata.find_snapshot(ref.snapshot_id);
  if (head == nullptr) return;
  if (already_kept == 0) retained[metadata.position_of(*head)] = true;
  if (!ref.is_branch) return;
  const std::int64_t cutoff = cutoff_ms(survey, ref.max_snapshot_age_ms.value_or(retention.max_age_ms));
  const std::int64_t least = ref.min_snapshots_to_keep.value_or(retention.min_snapshots);
  for (std::int64_t kept = already_kept; const Snapshot* snapshot : ancestors(metadata, head)) {
    if (kept++ >= least && snapshot->timestamp_ms < cutoff) break;
    retained[metadata.position_of(*snapshot)] = true;
  }
}

bool has_expired(const Survey& survey, const Retention& retention, std::string_view name,
                 const SnapshotRef& ref) {
  if (name == main_branch) return false;
  const Snapshot* snapshot = survey.metadata().find_snapshot(ref.snapshot_id);
  const auto max_age_ms = ref.max_ref_age_ms ? ref.max_ref_age_ms : retention.max_ref_age_ms;
  return snapshot == nullptr || (max_age_ms && snapshot->timestamp_ms < cutoff_ms(survey, *max_age_ms));
}

void keep_by_refs(const Survey& survey, const Retention& retention, const ExpiryAssumptions& assumed,
                  Expiry& expiry) {
  const TableMetadata& metadata = survey.metadata();
  std::vector<bool> referenced(metadata.snapshots.size());
  for (const auto& [name, ref] : metadata.refs) {
    if (assumed.only_main && name != main_branch) continue;
    if (has_expired(survey, retention, name, ref)) {
      expiry.refs_removed.push_back(name);
      continue;
    }
    keep_ref(survey, retention, ref, name == main_branch ? assumed.new_commits : 0, expiry.retained);
    if (!ref.is_branch) continue;
    for (const Snapshot* snapshot : ancestors(metadata, metadata.find_snapshot(ref.snapshot_id))) {
      referenced[metadata.position_of(*snapshot)] = true;
    }
  }
  // A snapshot on no branch may be staged and waiting to be published, so it gets the full age.
  for (std::size_t i = 0; i < referenced.size(); ++i) {
    if (!referenced[i] && metadata.snapshots[i].timestamp_ms >= cutoff_ms(survey, retention.max_age_ms)) {
      expiry.retained[i] = true;
    }
  }
}

/// A restored Flink job walks back from the head to its last checkpoint. If it cannot, it commits twice.
const Snapshot* keep_flink_checkpoint(const Survey& survey, Expiry& expiry) {
  const TableMetadata& metadata = survey.metadata();
  const auto chain = ancestors(metadata, metadata.current_snapshot());
  const auto newest = std::ranges::find_if(chain, [](const Snapshot* snapshot) {
    return snapshot->summary.contains("flink.max-committed-checkpoint-id");
  });
  if (survey.thresholds.keep_flink_checkpoint == 0 || newest == chain.end()) return nullptr;
  for (const Snapshot* snapshot : std::ranges::subrange(chain.begin(), newest + 1)) {
    if (!expiry.retained[metadata.position_of(*snapshot)]) expiry.kept_for_flink = (*newest)->id;
    expiry.retained[metadata.position_of(*snapshot)] = true;
  }
  return expiry.kept_for_flink ? *newest : nullptr;
}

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

}  // namespace

std::vector<bool> kept_by_ref(const Survey& survey, const Retention& retention, const SnapshotRef& ref) {
  std::vector<bool> kept(survey.metadata().snapshots.size());
  keep_ref(survey, retention, ref, 0, kept);
  return kept;
}

std::optional<Freed> freed_without(const Census& census, const std::vector<bool>& retained) {
  if (!census.history.unreadable.empty()) return std::nullopt;
  const SnapshotFilter kept(retained);
  Freed freed;
  for (const Holding& holding : census.history.holdings) {
    if (kept.meets(holding.holders)) continue;
    freed.content += holding.content;
    freed.metadata += holding.metadata;
  }
  return freed;
}

Expiry plan_expiry(const Survey& survey, const Retention& retention, const ExpiryAssumptions& assumed) {
  const TableMetadata& metadata = survey.metadata();
  Expiry expiry{.retained = std::vector<bool>(metadata.snapshots.size())};
  keep_by_refs(survey, retention, assumed, expiry);
  std::int64_t cutoff = cutoff_ms(survey, retention.max_age_ms);
  if (const Snapshot* checkpoint = keep_flink_checkpoint(survey, expiry))
    cutoff = std::min(cutoff, checkpoint->timestamp_ms);

  expiry.older_than_ms = older_than_ms(metadata, cutoff);
  expiry.snapshots_removed = std::ranges::count(expiry.retained, false);
  expiry.freed = freed_without(survey.census, expiry.retained);
  expiry.time_travel_from_ms = earliest_reachable_ms(metadata, std::vector(metadata.snapshots.size(), true));
  expiry.time_travel_after_ms = earliest_reachable_ms(metadata, expiry.retained);
  if (const Snapshot* current = metadata.current_snapshot();
      current != nullptr && expiry.time_travel_from_ms) {
    const std::int64_t until_ms = expiry.time_travel_after_ms.value_or(current->timestamp_ms);
    expiry.time_travel_lost_ms = std::max<std::int64_t>(until_ms - *expiry.time_travel_from_ms, 0);
  }
  return expiry;
}

}  // namespace icekeel
