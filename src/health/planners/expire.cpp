#include "health/planners/expire.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "format/history.h"
#include "format/limits.h"

namespace icekeel {
namespace {

struct History {
  const TableMetadata& metadata;
  std::int64_t now_ms;
};

std::int64_t cutoff_ms(const History& history, std::int64_t age_ms) {
  return history.now_ms - std::min(age_ms, limits::magnitude);
}

/// `already_kept` newer commits sit on top of the ref's snapshot.
void keep_ref(const History& history, const Retention& retention, const SnapshotRef& ref,
              std::int64_t already_kept, std::vector<bool>& retained) {
  const TableMetadata& metadata = history.metadata;
  const Snapshot* head = metadata.find_snapshot(ref.snapshot_id);
  if (head == nullptr) return;
  if (already_kept == 0) retained[metadata.position_of(*head)] = true;
  if (!ref.is_branch) return;
  const std::int64_t cutoff = cutoff_ms(history, ref.max_snapshot_age_ms.value_or(retention.max_age_ms));
  const std::int64_t least = ref.min_snapshots_to_keep.value_or(retention.min_snapshots);
  for (std::int64_t kept = already_kept; const Snapshot* snapshot : ancestors(metadata, head)) {
    if (kept++ >= least && snapshot->timestamp_ms < cutoff) break;
    retained[metadata.position_of(*snapshot)] = true;
  }
}

bool has_expired(const History& history, const Retention& retention, std::string_view name,
                 const SnapshotRef& ref) {
  if (name == main_branch) return false;
  const Snapshot* snapshot = history.metadata.find_snapshot(ref.snapshot_id);
  const auto max_age_ms = ref.max_ref_age_ms ? ref.max_ref_age_ms : retention.max_ref_age_ms;
  return snapshot == nullptr || (max_age_ms && snapshot->timestamp_ms < cutoff_ms(history, *max_age_ms));
}

void keep_by_refs(const History& history, const Retention& retention, const ExpiryAssumptions& assumed,
                  Expiry& expiry) {
  const TableMetadata& metadata = history.metadata;
  std::vector<bool> referenced(metadata.snapshots.size());
  for (const auto& [name, ref] : metadata.refs) {
    if (assumed.only_main && name != main_branch) continue;
    if (has_expired(history, retention, name, ref)) {
      expiry.refs_removed.push_back(name);
      continue;
    }
    keep_ref(history, retention, ref, name == main_branch ? assumed.new_commits : 0, expiry.retained);
    if (!ref.is_branch) continue;
    for (const Snapshot* snapshot : ancestors(metadata, metadata.find_snapshot(ref.snapshot_id))) {
      referenced[metadata.position_of(*snapshot)] = true;
    }
  }
  // A snapshot on no branch may be staged and waiting to be published, so it gets the full age.
  for (std::size_t i = 0; i < referenced.size(); ++i) {
    if (!referenced[i] && metadata.snapshots[i].timestamp_ms >= cutoff_ms(history, retention.max_age_ms)) {
      expiry.retained[i] = true;
    }
  }
}

/// How many snapshots of `chain`, newest first, reach back to the last checkpoint of every Flink job.
/// A job that another started after was restarted as that one, and needs its own no more.
std::size_t reach_of_checkpoints(const std::vector<const Snapshot*>& chain) {
  struct Span {
    std::size_t newest = 0;
    std::size_t oldest = 0;
  };
  std::map<std::string_view, Span> jobs;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    if (!chain[i]->summary.contains("flink.max-committed-checkpoint-id")) continue;
    jobs.try_emplace(find_property(chain[i]->summary, "flink.job-id").value_or(""), i).first->second.oldest =
        i;
  }
  std::size_t latest_start = chain.size();
  for (const auto& [job, span] : jobs) latest_start = std::min(latest_start, span.oldest);
  std::size_t reach = 0;
  for (const auto& [job, span] : jobs) {
    if (span.newest <= latest_start) reach = std::max(reach, span.newest + 1);
  }
  return reach;
}

/// A restored Flink job walks back from its branch's head to its last checkpoint. If it cannot, it commits
/// twice.
void keep_flink_checkpoints(const History& history, const ExpiryAssumptions& assumed, Expiry& expiry) {
  const TableMetadata& metadata = history.metadata;
  for (const auto& [name, ref] : metadata.refs) {
    const bool is_gone =
        (assumed.only_main && name != main_branch) || std::ranges::contains(expiry.refs_removed, name);
    if (!ref.is_branch || is_gone) continue;
    auto chain = ancestors(metadata, metadata.find_snapshot(ref.snapshot_id));
    chain.resize(reach_of_checkpoints(chain));
    for (const Snapshot* snapshot : chain) {
      if (expiry.retained[metadata.position_of(*snapshot)]) continue;
      expiry.retained[metadata.position_of(*snapshot)] = true;
      expiry.kept_for_flink = chain.back()->id;
      expiry.keep_from_ms =
          std::min(expiry.keep_from_ms.value_or(snapshot->timestamp_ms), snapshot->timestamp_ms);
      expiry.engines_would_expire_more =
          expiry.engines_would_expire_more || ref.max_snapshot_age_ms.has_value();
    }
  }
}

/// An engine may make more commits than the plan counts on, so what `main` keeps by count is kept by age too.
void keep_counted_by_age(const History& history, const Retention& retention, Expiry& expiry) {
  const TableMetadata& metadata = history.metadata;
  if (metadata.current_snapshot() == nullptr) return;
  const auto own_age_ms = metadata.refs.find(main_branch)->second.max_snapshot_age_ms;
  for (const Snapshot* snapshot : ancestors(metadata, metadata.current_snapshot())) {
    if (!expiry.retained[metadata.position_of(*snapshot)]) break;
    if (snapshot->timestamp_ms >= cutoff_ms(history, own_age_ms.value_or(retention.max_age_ms))) continue;
    expiry.keep_from_ms =
        std::min(expiry.keep_from_ms.value_or(snapshot->timestamp_ms), snapshot->timestamp_ms);
    expiry.engines_would_expire_more = expiry.engines_would_expire_more || own_age_ms.has_value();
  }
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
  keep_ref({survey.metadata(), survey.now_ms}, retention, ref, 0, kept);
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

Expiry apply_retention(const TableMetadata& metadata, const Retention& retention, std::int64_t now_ms,
                       bool keeps_flink_checkpoints, const ExpiryAssumptions& assumed) {
  const History history{metadata, now_ms};
  Expiry expiry{.retained = std::vector<bool>(metadata.snapshots.size())};
  keep_by_refs(history, retention, assumed, expiry);
  if (assumed.new_commits > 0) keep_counted_by_age(history, retention, expiry);
  if (keeps_flink_checkpoints) keep_flink_checkpoints(history, assumed, expiry);
  return expiry;
}

Expiry plan_expiry(const Survey& survey, const Retention& retention, const ExpiryAssumptions& assumed) {
  const TableMetadata& metadata = survey.metadata();
  Expiry expiry = apply_retention(metadata, retention, survey.now_ms,
                                  survey.thresholds.keep_flink_checkpoint != 0, assumed);
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!expiry.retained[metadata.position_of(snapshot)]) expiry.removed_ids.push_back(snapshot.id);
  }
  const std::int64_t cutoff = cutoff_ms({metadata, survey.now_ms}, retention.max_age_ms);
  expiry.older_than_ms = older_than_ms(metadata, std::min(cutoff, expiry.keep_from_ms.value_or(cutoff)));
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
