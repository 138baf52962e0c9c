#pragma once

#include <span>
#include <string>

#include "base/json_fwd.h"
#include "health/plan.h"
#include "health/sql/statements.h"

namespace icekeel {

/// The document of `plan --json`, less its errors. `sql` is empty, or has an element for each step.
Json to_json(const Plan& plan, std::span<const StepSql> sql = {});

/// A hash of the steps: the same tables in the same state give the same id.
std::string plan_id(const Plan& plan);

Json to_json(const Retention& retention);

}  // namespace icekeel
