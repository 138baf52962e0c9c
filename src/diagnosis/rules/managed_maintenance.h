#pragma once

#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_managed_maintenance(const RuleInput& input, Findings& findings);

/// The command that shows the work that a managed service has left undone.
std::string managed_plan_command(const RuleInput& input);

}  // namespace icekeel::diagnosis
