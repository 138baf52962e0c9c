#pragma once

#include "cli/flags/analysis_flags.h"
#include "telemetry/fleet.h"

namespace icekeel::cli {

/// The flags that choose the tables of `metrics` and `serve`.
struct FleetFlags {
  AnalysisFlags analysis;
  std::string replicas_of;

  void declare(Flags& flags);
  telemetry::FleetSettings settings() const {
    return {.options = analysis.options(), .replicas_of = replicas_of};
  }
};

}  // namespace icekeel::cli
