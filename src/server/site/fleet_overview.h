#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json/json.h"
#include "telemetry/fleet.h"

namespace icekeel::server {

/// The report's data for a fleet, made ahead so that a view needs no catalog.
struct FleetOverview {
  std::shared_ptr<const telemetry::FleetState> fleet = std::make_shared<telemetry::FleetState>();
  /// One for each table of `fleet`.
  std::vector<plan::Plan> plans;
  /// The text of the report's overview.
  std::string text;
  /// How many tables have each health.
  Json counts;
};

/// Making the plans may ask the catalog which tables share a folder.
FleetOverview make_overview(const engine::Engine& engine, std::shared_ptr<const telemetry::FleetState> fleet);

/// Whether two states would give the same overview.
bool has_same_tables(const telemetry::FleetState& a, const telemetry::FleetState& b);

}  // namespace icekeel::server
