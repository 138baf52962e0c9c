#include "cli/repairing.h"

namespace icekeel {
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
    return plan_and_run(session, "fix", fix->repair,
                        {fix->repair.survey.options(session), fix->scope.scope(), fix->scope.budget_bytes});
  };
}

}  // namespace

Command fix_command() {
  return {"fix", "Plan the cure for tables, ask, and carry it out",
          "  icekeel fix db.events\n"
          "  icekeel fix db.events --only compact,expire --dry-run\n"
          "  icekeel fix -c prod --all --policy policy.yaml --budget 50GiB --max-duration 1h --yes",
          declare_fix};
}

}  // namespace icekeel
