#pragma once

// What only the column bounds in the manifests can tell. The census and its cache hold none, so this reads
// them.

#include "analysis/table_analysis.h"

namespace icekeel::analysis {

/// Fills in `within_where` if the survey has such a condition, and `overlapping` and `sort_ranks` if the
/// table is sorted by something that keeps order, and `in_other_order` if it has had another order. Otherwise
/// it reads nothing.
void analyze_bounds(TableAnalysis& analysis, Workers& workers);

}  // namespace icekeel::analysis
