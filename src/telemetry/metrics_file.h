#pragma once

#include "telemetry/activity_counters.h"
#include "telemetry/fleet.h"

namespace icekeel::telemetry {

/// Writes the file atomically, so a collector never reads half of it.
void write_metrics_file(const std::string& path, std::string_view text);

/// Writes the metrics of the tables that this process loaded, as they now are, and of what it did to them.
void write_run_metrics(const engine::Engine& engine, ActivityCounters& counters, const std::string& path);

}  // namespace icekeel::telemetry
