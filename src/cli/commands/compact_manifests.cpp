#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct CompactManifestsFlags {
  RepairFlags repair;
  bool rewrites_all = false;
};

Runner declare_compact_manifests(Flags& flags) {
  auto own = std::make_shared<CompactManifestsFlags>();
  own->repair.declare(flags);
  flags.toggle("--rewrite-all", own->rewrites_all,
               "Rewrite every manifest, even if that does not reduce their number");
  return [own](Session& session) {
    policy::AnalysisOptions options = own->repair.analysis.options(session.now_ms());
    options.compact.rewrites_all = own->rewrites_all;
    // An explicit `compact-manifests` does not wait until there are enough manifests for a finding.
    options.threshold_overrides.emplace("excess-manifests", "1");
    run_single_repair(session, policy::Action::compact_manifests, own->repair, std::move(options));
  };
}

}  // namespace

Command compact_manifests_command() {
  return {"compact-manifests", "Merge small manifests, and cluster their entries by partition",
          "  icekeel compact-manifests db.events\n"
          "  icekeel compact-manifests db.events --threshold target-manifest-size=2MiB --rewrite-all",
          declare_compact_manifests};
}

}  // namespace icekeel::cli
