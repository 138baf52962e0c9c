#pragma once

#include "server/http_server.h"
#include "server/site/site.h"
#include "telemetry/activity_counters.h"

namespace icekeel::server {

/// The pages of `serve`. The arguments must outlive them.
std::vector<HttpRoute> serving_routes(const Site& site, const telemetry::Fleet& fleet,
                                      const telemetry::ActivityCounters& counters, const Schedule& schedule);

}  // namespace icekeel::server
