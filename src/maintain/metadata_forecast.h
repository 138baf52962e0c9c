#pragma once

#include "plan/plan.h"

namespace icekeel::maintain {

/// Adds the old metadata files that an expiry deletes to the forecast of `table`'s `expire` step, if `plan`
/// has one. Finding them takes a listing, and the planners do no I/O. If the listing fails, the forecast is
/// unchanged.
void forecast_old_metadata(const table::Table& table, plan::Plan& plan, const Events& events);

}  // namespace icekeel::maintain
