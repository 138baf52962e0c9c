#include "cli/flags/scope_flags.h"
#include "cli/run_plan.h"

namespace icekeel::cli {
namespace {

struct FixFlags {
  RepairFlags repair;
  ScopeFlags scope;
};

Runner declare_fix(Flags& flags) {
  auto fix = std::make_shared<FixFlags>();
  fix->repair.declare(flags);
  fix->scope.declare(flags);
  fix->repair.run.declare_quarantine(flags);
  return [fix](Session& session) {
    plan_and_run(session, "fix", fix->repair,
                 {fix->repair.analysis.options(session.now_ms()), fix->scope.scope(), fix->scope.budget_bytes,
                  engine::require_current_version});
  };
}

}  // namespace

Command fix_command() {
  return {"fix", "Plan the repairs that tables need, confirm, and run them",
          "  icekeel fix db.events\n"
          "  icekeel fix db.events --only compact,expire --dry-run\n"
          "  icekeel fix -c prod --all --policy policy.yaml --budget 50GiB --max-duration 1h --yes",
          declare_fix};
}

}  // namespace icekeel::cli
