#pragma once

// Which tables `serve` repairs, and when.

#include <mutex>

#include "server/fleet.h"

namespace icekeel {

/// Safe from many threads.
class Schedule {
 public:
  /// Those that have work which the policy allows now, and are not resting. The best gain for a byte is
  /// first.
  std::vector<Watched> due(const FleetState& fleet, std::int64_t now_ms);
  /// The table then rests for the policy's `repair-every`, and for twice as long with each failure in a row.
  void record(const Watched& table, bool has_failed, std::int64_t now_ms);
  /// For a table that got no turn: it is looked at again soon.
  void put_off(const Watched& table, std::int64_t now_ms);
  /// By `key_of`.
  std::map<std::string, int> failures() const;

 private:
  struct Rest {
    std::int64_t until_ms = 0;
    int failures = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Rest> rests_;
};

/// In its folder; or in its quarantine, and due to be purged.
bool has_orphans(const Watched& table);

}  // namespace icekeel
