#pragma once

#include "plan/plan.h"

namespace icekeel::maintain {

/// Adds the old metadata files that an expiry takes to the forecast of `table`'s `expire` step, if `plan` has
/// one. Only a listing shows them, and the planners read nothing. If it fails, the forecast stays as it is.
void forecast_old_metadata(const table::Table& table, plan::Plan& plan, const Events& events);

}  // namespace icekeel::maintain
