#include "health/rules/managed_upkeep.h"

#include "base/text.h"
#include "health/managed.h"

namespace icekeel {

void find_managed_upkeep(const Case& subject, Findings& findings) {
  const ManagedUpkeep& upkeep = subject.survey.upkeep;
  std::vector<std::string> actions;
  for (const Action action : all_actions()) {
    if (is_managed(upkeep, action)) actions.emplace_back(to_string(action));
  }
  if (actions.empty()) return;
  findings.push_back(
      {"managed-upkeep",
       Severity::low,
       fmt::format("The table is already maintained by {}, which does the work of: {}.", upkeep.manager,
                   join(actions, ", ")),
       "`plan` and `fix` leave that work alone, since two maintainers rewrite the same files and one loses. "
       "If "
       "other findings persist, it is behind or failing: look at its last run, or pass --include-managed.",
       {{"manager", upkeep.manager}, {"actions", actions}},
       managed_plan_command(subject)});
}

}  // namespace icekeel
