#include "server/schedule.h"

#include <algorithm>

namespace icekeel {

bool has_orphans(const Watched& table) {
  return (table.deep && table.deep->orphans && table.deep->orphans->files > 0) ||
         (table.vitals && table.vitals->backlog.actions.contains(Action::orphans));
}

std::vector<Watched> Schedule::due(const FleetState& fleet, std::int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Rest> kept;
  std::vector<Watched> tables;
  for (const Watched& table : fleet.tables) {
    const auto rest = kept.insert(rests_.extract(key_of(table.source.name))).position;
    // A commit to a replica would end its replication.
    if (!table.vitals || table.vitals->is_replica || table.upkeep.open_for_ms(now_ms) == 0) continue;
    const auto is_needed = [&](Action action) {
      return action == Action::orphans ? has_orphans(table) : table.vitals->backlog.actions.contains(action);
    };
    if (std::ranges::none_of(table.upkeep.actions, is_needed)) {
      if (rest != kept.end()) rest->second.failures = 0;
    } else if (rest == kept.end() || now_ms >= rest->second.until_ms) {
      tables.push_back(table);
    }
  }
  rests_ = std::move(kept);
  std::ranges::stable_sort(tables, std::greater{}, [](const Watched& table) {
    return *ratio(table.vitals->backlog.files_saved, table.vitals->backlog.bytes + 1);
  });
  return tables;
}

void Schedule::record(const Watched& table, bool has_failed, std::int64_t now_ms) {
  constexpr int most_doublings = 12;
  const std::scoped_lock lock(mutex_);
  Rest& rest = rests_[key_of(table.source.name)];
  rest.failures = has_failed ? rest.failures + 1 : 0;
  const std::int64_t usual_ms = table.upkeep.repair_every_ms;
  const std::int64_t backoff_ms = std::clamp(usual_ms, minute_ms, day_ms)
                                  << std::min(rest.failures, most_doublings);
  rest.until_ms = now_ms + std::max(usual_ms, has_failed ? std::min(backoff_ms, day_ms) : 0);
}

void Schedule::put_off(const Watched& table, std::int64_t now_ms) {
  const std::scoped_lock lock(mutex_);
  rests_[key_of(table.source.name)].until_ms = now_ms + std::min(table.upkeep.repair_every_ms, 5 * minute_ms);
}

std::map<std::string, int> Schedule::failures() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, int> counts;
  for (const auto& [key, rest] : rests_) counts[key] = rest.failures;
  return counts;
}

}  // namespace icekeel
