#pragma once

#include <memory>
#include <string>

#include "base/properties.h"

namespace icekeel::telemetry {

/// Sends activities as OpenTelemetry spans, by OTLP over HTTP, for as long as the result is kept. Null unless
/// the environment names an endpoint. With a `command`, they are one trace of that name; otherwise each
/// outermost activity is its own. Call it before any other thread starts.
std::shared_ptr<void> start_tracing(const Properties& environment, const std::string& command);

}  // namespace icekeel::telemetry
