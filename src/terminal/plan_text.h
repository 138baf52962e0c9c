#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "plan/sql/statements.h"
#include "terminal/page.h"
#include "plan/saved_plan.h"

namespace icekeel {

/// Each step lists its first `top` partitions.
void render_plan(Page& page, const Plan& plan, std::size_t top);

/// The plan as a script for another engine: statements, and comments that explain them.
std::string render_script(const Plan& plan, std::span<const StepSql> sql);

/// For a person who is to approve it: its id, its catalog and its steps.
std::string proposal_text(const Screen& screen, const SavedPlan& saved);

}  // namespace icekeel
