#pragma once

#include <string>

#include "telemetry/activity_counters.h"
#include "telemetry/fleet.h"

namespace icekeel::telemetry {

/// The inputs of one Prometheus exposition.
struct Exposed {
  const FleetState& fleet;
  std::map<CounterKey, CounterValue> counters;
  /// By table: how many of `serve`'s repairs have failed in a row.
  std::map<table::TableName, int> repair_failures;
  std::int64_t now_ms = 0;
  /// The `savings_json` of all the catalog's receipts. Null if they are not known.
  Json savings;
};

/// Prometheus's text format, 0.0.4. A figure that is unknown has no sample.
std::string to_prometheus(const Exposed& exposed);

}  // namespace icekeel::telemetry
