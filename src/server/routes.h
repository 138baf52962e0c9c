#pragma once

#include "server/http_server.h"
#include "server/schedule.h"
#include "telemetry/activity_counters.h"

namespace icekeel {

/// The pages of `serve`. The arguments must outlive them.
std::vector<HttpRoute> serving_routes(const Engine& engine, const Fleet& fleet, const ActivityCounters& counters, const Schedule& schedule);

}  // namespace icekeel
