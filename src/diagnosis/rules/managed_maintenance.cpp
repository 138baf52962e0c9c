#include "diagnosis/rules/managed_maintenance.h"

#include "base/json/json.h"
#include "base/text.h"
#include "plan/managed.h"

namespace icekeel::diagnosis {

void find_managed_maintenance(const RuleInput& input, Findings& findings) {
  const catalog::ManagedMaintenance& maintenance = input.analysis.maintenance;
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
       "`plan` and `fix` skip that work, since two services that rewrite the same files conflict. If other "
       "findings persist, the service is behind or failing: check its last run, or pass --include-managed.",
       {{"manager", maintenance.manager}, {"actions", actions}},
       managed_plan_command(input)});
}

}  // namespace icekeel::diagnosis
