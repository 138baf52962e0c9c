#pragma once

// Which tables `serve` repairs, and when.

#include "base/mutex.h"
#include "telemetry/fleet.h"

namespace icekeel::server {

/// Why a table is being repaired or left alone.
struct Standing {
  /// One of "unreadable", "healthy", "replica", "policy", "window", "back-off", "lease", "plan", "cooldown",
  /// "dry-run", "due" and "repairing".
  std::string state;
  /// A sentence.
  std::string reason;
  /// When it will next be considered, if that is known.
  std::optional<std::int64_t> until_ms;
};

/// Tracks each table's cooldown and consecutive failures. Thread-safe.
class Schedule {
 public:
  /// The tables that have work which the policy allows now, and are not in their cooldown. The best gain per
  /// byte is first.
  std::vector<telemetry::WatchedTable> due(const telemetry::FleetState& fleet, std::int64_t now_ms);
  /// Starts the table's cooldown. It lasts for the policy's `repair-every`, and for twice as long with each
  /// failure in a row.
  void record(const telemetry::WatchedTable& table, bool has_failed, std::int64_t now_ms);
  /// Gives a short cooldown to a table that was not repaired in this round, so that it is considered again
  /// soon.
  void postpone(const telemetry::WatchedTable& table, Standing why, std::int64_t now_ms);
  /// Replaces the table's standing, until it is next recorded or postponed.
  void explain(const telemetry::WatchedTable& table, Standing why);

  Standing standing(const telemetry::WatchedTable& table, std::int64_t now_ms) const;
  /// How many repairs of each table have failed in a row.
  std::map<table::TableName, int> failures() const;

 private:
  /// When a table may next be repaired, and how many of its repairs have failed in a row.
  struct Cooldown {
    std::int64_t until_ms = 0;
    int failures = 0;
    Standing why;
  };

  mutable Mutex mutex_;
  std::map<table::TableName, Cooldown> cooldowns_ GUARDED_BY(mutex_);
};

/// Whether the table has orphan files, or quarantined files that are due to be purged.
bool has_orphans(const telemetry::WatchedTable& table);

/// The actions that the table needs, whatever its policy allows.
std::set<policy::Action> needed_actions(const telemetry::WatchedTable& table);

}  // namespace icekeel::server
