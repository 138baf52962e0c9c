#include "server/schedule.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/text.h"

namespace icekeel::server {

bool has_orphans(const telemetry::WatchedTable& table) {
  return (table.storage_scan && table.storage_scan->orphans && table.storage_scan->orphans->files > 0) ||
         (table.metrics && table.metrics->backlog.actions.contains(policy::Action::orphans));
}

std::set<policy::Action> needed_actions(const telemetry::WatchedTable& table) {
  std::set<policy::Action> actions =
      table.metrics ? table.metrics->backlog.actions : std::set<policy::Action>();
  if (has_orphans(table)) actions.insert(policy::Action::orphans);
  return actions;
}

Standing Schedule::standing(const telemetry::WatchedTable& table, std::int64_t now_ms) const {
  if (!table.metrics) return {"unreadable", "It cannot be read."};
  if (table.metrics->is_replica)
    return {"replica", "It is a replica, and a commit would end its replication."};
  std::vector<std::string> allowed;
  std::vector<std::string> forbidden;
  for (const policy::Action action : needed_actions(table))
    (table.maintenance.actions.contains(action) ? allowed : forbidden).emplace_back(to_string(action));
  if (allowed.empty() && forbidden.empty()) return {"healthy", "It needs no repair."};
  if (allowed.empty())
    return {"policy", fmt::format("It needs {}, which no rule of the policy lists in its actions.",
                                  join(forbidden, ", "))};
  const MutexLock lock(mutex_);
  const auto found = cooldowns_.find(table.source.name);
  const Cooldown cooldown = found == cooldowns_.end() ? Cooldown() : found->second;
  if (cooldown.why.state == "repairing") return cooldown.why;
  const std::int64_t from_ms = std::max(now_ms, cooldown.until_ms);
  const std::int64_t next_ms =
      table.maintenance.windows
          ? policy::next_open_ms(*table.maintenance.windows, from_ms).value_or(INT64_MAX)
          : from_ms;
  const auto until_ms = next_ms == INT64_MAX ? std::nullopt : std::optional(next_ms);
  if (cooldown.until_ms > now_ms) return {cooldown.why.state, cooldown.why.reason, until_ms};
  if (next_ms > now_ms)
    return {"window", fmt::format("It needs {}, and its maintenance window is closed.", join(allowed, ", ")),
            until_ms};
  return {"due", fmt::format("It needs {}, in the next round.", join(allowed, ", "))};
}

void Schedule::explain(const telemetry::WatchedTable& table, Standing why) {
  const MutexLock lock(mutex_);
  cooldowns_[table.source.name].why = std::move(why);
}

std::vector<telemetry::WatchedTable> Schedule::due(const telemetry::FleetState& fleet, std::int64_t now_ms) {
  const MutexLock lock(mutex_);
  std::map<table::TableName, Cooldown> kept;
  std::vector<telemetry::WatchedTable> tables;
  for (const telemetry::WatchedTable& table : fleet.tables) {
    const auto cooldown = kept.insert(cooldowns_.extract(table.source.name)).position;
    // A commit to a replica would end its replication.
    if (!table.metrics || table.metrics->is_replica || table.maintenance.open_for_ms(now_ms) == 0) continue;
    const auto is_allowed = [&](policy::Action action) { return table.maintenance.actions.contains(action); };
    if (std::ranges::none_of(needed_actions(table), is_allowed)) {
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
  cooldown.why = has_failed
                     ? Standing{"back-off", fmt::format("It is backing off, after {} in a row.",
                                                        counted(cooldown.failures, "failed repair"))}
                     : Standing{"cooldown", "It was repaired less than the policy's repair-every ago."};
  const std::int64_t usual_ms = table.maintenance.repair_every_ms;
  const Backoff backoff{.first_ms = std::clamp(usual_ms, minute_ms, day_ms), .max_ms = day_ms};
  cooldown.until_ms = now_ms + std::max(usual_ms, has_failed ? backoff.delay_ms(cooldown.failures) : 0);
}

void Schedule::postpone(const telemetry::WatchedTable& table, Standing why, std::int64_t now_ms) {
  const MutexLock lock(mutex_);
  cooldowns_[table.source.name].why = std::move(why);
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
