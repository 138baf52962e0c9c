#pragma once

#include <span>
#include <string>

#include "base/json/fwd.h"
#include "plan/plan.h"
#include "plan/sql/statements.h"

namespace icekeel::plan {

/// The document of `plan --json`, without `errors`. `sql` is empty, or has an element for each step.
Json to_json(const Plan& plan, std::span<const StepSql> sql = {});

Json to_json(const Step& step);
Json to_json(const Forecast& forecast);
Json to_json(const std::vector<PlanNote>& notes);
Json to_json(const policy::Retention& retention);

}  // namespace icekeel::plan
