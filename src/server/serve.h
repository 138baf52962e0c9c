#pragma once

#include "server/http_server.h"
#include "server/log.h"
#include "telemetry/fleet.h"

namespace icekeel::server {

/// What a server watches, and where it listens.
struct ServeSettings {
  ListenAddress address;
  /// The token that requests must present. Empty allows anonymous requests.
  std::string token;
  /// Called at each refresh, so that new tables are found.
  std::function<std::vector<table::TableSource>()> select;
  /// The arguments that `select` follows, as one text.
  std::string selection;
  telemetry::FleetSettings fleet;
  std::int64_t interval_ms = minute_ms;
  /// The interval between scans for a table's orphans; 0 for never.
  std::int64_t storage_scan_ms = day_ms;
};

/// Serves the tables' metrics and report, and repairs what the policy allows, until the engine is stopped.
void serve(const engine::Engine& engine, ServeSettings settings, const ServerLog& log);

}  // namespace icekeel::server
