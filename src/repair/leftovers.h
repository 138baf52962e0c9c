#pragma once

// What earlier runs left to do in a table's quarantine. Expiry and the search for orphans see to it as they
// go; this is for a table that needs neither.

#include <optional>

#include "health/survey.h"
#include "repair/step.h"

namespace icekeel {

/// An expiry of no snapshot, if a killed run has a record still to finish, or some are due to be purged.
std::optional<Step> plan_leftovers(const Survey& survey);

bool is_only_leftovers(const Step& step);
StepResult run_leftovers(const Table& table, const RepairContext& context);

}  // namespace icekeel
