#pragma once

#include <functional>

#include "maintain/step.h"

namespace icekeel::maintain {

/// Rewrites and verifies the step's groups, and leaves their files for another process to commit. Returns a
/// JSON list of groups, for `group_from_json`. If it throws, it leaves no file behind.
Json rewrite_for_task(const plan::Step& step, const table::Table& table, const RepairContext& context);

}  // namespace icekeel::maintain
