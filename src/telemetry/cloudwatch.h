#pragma once

// The metrics of AWS's sample monitoring-apache-iceberg-table-metadata-layer, under its names.

#include "base/json/fwd.h"
#include "telemetry/fleet.h"

namespace icekeel::telemetry {

/// A list of CloudWatch's MetricDatum. Each table's largest `max_partitions` get metrics of their own.
Json cloudwatch_data(const FleetState& fleet, std::size_t max_partitions);

void publish_to_cloudwatch(const catalog::Access& access, const std::string& ns, const Json& data);

}  // namespace icekeel::telemetry
