#include "cli/flags/fleet_flags.h"

namespace icekeel::cli {

void FleetFlags::declare(Flags& flags) {
  analysis.declare(flags);
  flags.text(
      "--replicas-of", "CATALOG", replicas_of,
      "The catalog with the replicas' source tables, under the same names, for measuring replication lag");
}

}  // namespace icekeel::cli
