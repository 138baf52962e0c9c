#include "cli/flags/fleet_flags.h"

namespace icekeel::cli {

void FleetFlags::declare(Flags& flags) {
  analysis.declare(flags);
  flags.text("--replicas-of", "CATALOG", replicas_of,
             "For their lag: where the sources of replicas are, under the same names");
}

}  // namespace icekeel::cli
