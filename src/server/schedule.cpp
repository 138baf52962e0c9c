#include "server/schedule.h"

#include <algorithm>

#include "base/backoff.h"

namespace icekeel::server {

bool has_orphans(const telemetry::WatchedTable& table) {
  return (table.storage_scan && table.storage_scan->orphans && table.storage_scan->orphans->files > 0) ||
         (table.metrics && table.metrics->backlog.actions.contains(policy::Action::orphans));
}

std::vector<telemetry::WatchedTable> Schedule::due(const telemetry::FleetState& fleet, std::int64_t now_ms) {
  const MutexLock lock(mutex_);
  std::map<table::TableName, Cooldown> kept;
  std::vector<telemetry::WatchedTable> tables;
  for (const telemetry::WatchedTable& table : fleet.tables) {
    const auto cooldown = kept.insert(cooldowns_.extract(table.source.name)).position;
    // A commit to a replica would end its replication.
    if (!table.metrics || table.metrics->is_replica || table.maintenance.open_for_ms(now_ms) == 0) continue;
    const auto is_needed = [&](policy::Action action) {
      return action == policy::Action::orphans ? has_orphans(table)
                                               : table.metrics->backlog.actions.contains(action);
    };
    if (std::ranges::none_of(table.maintenance.actions, is_needed)) {
      if (cooldown != kept.end()) cooldown->second.failures = 0;
    } else if (cooldown == kept.end() || now_ms >= cooldown->second.until_ms) {
      tables.push_back(table);
    }
  }
  cooldowns_ = std::move(kept);
  std::ranges::stable_sort(tables, std::greater{}, [](const telemetry::WatchedTable& table) {
    return *ratio(table.metrics->backlog.files_saved, table.metrics->backlog.bytes + 1);
  });
  return tables;
}

void Schedule::record(const telemetry::WatchedTable& table, bool has_failed, std::int64_t now_ms) {
  const MutexLock lock(mutex_);
  Cooldown& cooldown = cooldowns_[table.source.name];
  cooldown.failures = has_failed ? cooldown.failures + 1 : 0;
  const std::int64_t usual_ms = table.maintenance.repair_every_ms;
  const Backoff backoff{.first_ms = std::clamp(usual_ms, minute_ms, day_ms), .max_ms = day_ms};
  cooldown.until_ms = now_ms + std::max(usual_ms, has_failed ? backoff.delay_ms(cooldown.failures) : 0);
}

void Schedule::postpone(const telemetry::WatchedTable& table, std::int64_t now_ms) {
  const MutexLock lock(mutex_);
  cooldowns_[table.source.name].until_ms =
      now_ms + std::min(table.maintenance.repair_every_ms, 5 * minute_ms);
}

std::map<table::TableName, int> Schedule::failures() const {
  const MutexLock lock(mutex_);
  std::map<table::TableName, int> counts;
  for (const auto& [key, cooldown] : cooldowns_) counts[key] = cooldown.failures;
  return counts;
}

}  // namespace icekeel::server
