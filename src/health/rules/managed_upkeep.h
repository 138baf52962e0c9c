#pragma once

#include "health/rules/rules.h"

namespace icekeel {

void find_managed_upkeep(const Case& subject, Findings& findings);

/// The command that shows what a service has left undone.
std::string managed_plan_command(const Case& subject);

}  // namespace icekeel
