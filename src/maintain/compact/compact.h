#pragma once

#include <functional>

#include "maintain/step.h"

namespace icekeel::maintain {

/// Rewrites and proves the step's groups, and leaves their files for another process to commit. Returns a
/// list of what `take_over` takes. If it throws, it leaves no file.
Json rewrite_for_task(const plan::Step& step, const table::Table& table, const RepairContext& context);

}  // namespace icekeel::maintain
