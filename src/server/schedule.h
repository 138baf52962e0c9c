#pragma once

// Which tables `serve` repairs, and when.

#include "base/mutex.h"
#include "telemetry/fleet.h"

namespace icekeel::server {

/// Safe from many threads.
class Schedule {
 public:
  /// Those that have work which the policy allows now, and are not in their cooldown. The best gain for a
  /// byte is first.
  std::vector<telemetry::WatchedTable> due(const telemetry::FleetState& fleet, std::int64_t now_ms);
  /// Starts the table's cooldown. It lasts for the policy's `repair-every`, and for twice as long with each
  /// failure in a row.
  void record(const telemetry::WatchedTable& table, bool has_failed, std::int64_t now_ms);
  /// For a table that got no turn: it is looked at again soon.
  void postpone(const telemetry::WatchedTable& table, std::int64_t now_ms);
  /// How many repairs of each table have failed in a row.
  std::map<table::TableName, int> failures() const;

 private:
  struct Cooldown {
    std::int64_t until_ms = 0;
    int failures = 0;
  };

  mutable Mutex mutex_;
  std::map<table::TableName, Cooldown> cooldowns_ GUARDED_BY(mutex_);
};

/// In its folder; or in its quarantine, and due to be purged.
bool has_orphans(const telemetry::WatchedTable& table);

}  // namespace icekeel::server
