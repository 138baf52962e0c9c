#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "plan/saved_plan.h"
#include "plan/sql/statements.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// Each step lists its first `top` partitions.
void render_plan(Page& page, const plan::Plan& plan, std::size_t top);

/// The plan as a SQL script for another engine, with comments that explain the statements.
std::string render_script(const plan::Plan& plan, std::span<const plan::StepSql> sql);

/// Describes a proposed plan for the person who approves it: its id, its catalog and its steps.
std::string proposal_text(const Screen& screen, const plan::SavedPlan& saved);

}  // namespace icekeel::terminal
