#pragma once

#include <cstdint>
#include <span>

#include "plan/table_plan.h"

namespace icekeel::plan {

/// The playbooks of these tables as one plan that reads at most `budget_bytes` to rewrite.
///
/// Work is chosen across all tables, a partition at a time, by the files that it removes for each byte.
/// Expiry and the search for orphans rewrite nothing, so they always stay.
Plan plan_within_budget(std::span<const analysis::TableAnalysis> analyses, const Scope& scope,
                        std::int64_t budget_bytes);

}  // namespace icekeel::plan
