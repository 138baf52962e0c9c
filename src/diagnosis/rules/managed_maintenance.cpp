#include "diagnosis/rules/managed_maintenance.h"

#include "base/json/json.h"
#include "base/text.h"
#include "plan/managed.h"

namespace icekeel::diagnosis {

void find_managed_maintenance(const RuleInput& subject, Findings& findings) {
  const catalog::ManagedMaintenance& maintenance = subject.analysis.maintenance;
  std::vector<std::string> actions;
  for (const policy::Action action : policy::all_actions()) {
    if (plan::is_managed(maintenance, action)) actions.emplace_back(to_string(action));
  }
  if (actions.empty()) return;
  findings.push_back(
      {"managed-upkeep",
       Severity::low,
       fmt::format("The table is already maintained by {}, which does the work of: {}.", maintenance.manager,
                   join(actions, ", ")),
       "`plan` and `fix` leave that work alone, since two maintainers rewrite the same files and one loses. "
       "If "
       "other findings persist, it is behind or failing: look at its last run, or pass --include-managed.",
       {{"manager", maintenance.manager}, {"actions", actions}},
       managed_plan_command(subject)});
}

}  // namespace icekeel::diagnosis
