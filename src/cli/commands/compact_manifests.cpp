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
  flags.toggle("--rewrite-all", own->rewrites_all, "Rewrite every manifest, even if they become no fewer");
  return [own](Session& session) {
    policy::AnalysisOptions options = own->repair.analysis.options(session.now_ms());
    options.compact.rewrites_all = own->rewrites_all;
    // Asked for by name, it does not wait until there are enough for a finding.
    options.threshold_overrides.emplace("excess-manifests", "1");
    run_single_repair(session, policy::Action::compact_manifests, own->repair, std::move(options));
  };
}

}  // namespace

Command compact_manifests_command() {
  return {"compact-manifests", "Rewrite manifests as few, clustered by partition",
          "  icekeel compact-manifests db.events\n"
          "  icekeel compact-manifests db.events --threshold target-manifest-size=2MiB --rewrite-all",
          declare_compact_manifests};
}

}  // namespace icekeel::cli
