#pragma once

#include <cstdint>
#include <span>

#include "plan/table_plan.h"

namespace icekeel::plan {

/// Plans these tables together, so that the rewrites read at most `budget_bytes`.
///
/// Partitions are chosen across all tables, by the number of files removed per byte read. Expiry and orphan
/// removal rewrite nothing, so they are always included.
Plan plan_within_budget(std::span<const analysis::TableAnalysis> analyses, const Scope& scope,
                        std::int64_t budget_bytes);

}  // namespace icekeel::plan
