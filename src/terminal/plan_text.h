#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "health/sql/statements.h"
#include "terminal/page.h"

namespace icekeel {

/// Each step lists its first `top` partitions.
void render_plan(Page& page, const Plan& plan, std::size_t top);

/// The plan as a script for another engine: statements, and comments that explain them.
std::string render_script(const Plan& plan, std::span<const StepSql> sql);

}  // namespace icekeel
