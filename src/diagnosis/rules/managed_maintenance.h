#pragma once

#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_managed_maintenance(const RuleInput& subject, Findings& findings);

/// The command that shows what a service has left undone.
std::string managed_plan_command(const RuleInput& subject);

}  // namespace icekeel::diagnosis
