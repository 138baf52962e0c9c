#pragma once

#include <string>

#include "server/fleet.h"
#include "server/ledger.h"

namespace icekeel {

struct Exposed {
  const FleetState& fleet;
  std::map<LedgerKey, LedgerEntry> ledger;
  /// By `key_of`: how many of `serve`'s repairs have failed in a row.
  std::map<std::string, int> repair_failures;
  std::int64_t now_ms = 0;
};

/// Prometheus's text format, 0.0.4. A figure that is unknown has no sample.
std::string to_prometheus(const Exposed& exposed);

}  // namespace icekeel
