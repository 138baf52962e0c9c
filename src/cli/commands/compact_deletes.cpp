#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct CompactDeletesFlags {
  RepairFlags repair;
  bool rewrites_all = false;
  std::optional<std::int64_t> settled_for_ms;
};

Runner declare_compact_deletes(Flags& flags) {
  auto own = std::make_shared<CompactDeletesFlags>();
  own->repair.declare(flags);
  flags.toggle("--rewrite-all", own->rewrites_all, "Rewrite every delete file, however few a partition has");
  flags.age("--settled-for", own->settled_for_ms, "Skip partitions that were written to within this time");
  return [own](Session& session) {
    policy::AnalysisOptions options = own->repair.analysis.options(session.now_ms());
    options.compact.rewrites_all = own->rewrites_all;
    run_single_repair(session, policy::Action::compact_deletes, own->repair, std::move(options),
                      own->settled_for_ms);
  };
}

}  // namespace

Command compact_deletes_command() {
  return {"compact-deletes", "Merge, convert and drop delete files, without rewriting data",
          "  icekeel compact-deletes db.events\n"
          "  icekeel compact-deletes 'cdc.*' --rewrite-all --yes",
          declare_compact_deletes};
}

}  // namespace icekeel::cli
