#pragma once

// The analysis that needs the manifests' column bounds. `ManifestStats` and the cache hold no bounds, so this
// reads the manifests again.

#include "analysis/table_analysis.h"

namespace icekeel::analysis {

/// Fills in `within_where` if the analysis has a `--where` filter; `extents`, `overlapping` and `sort_ranks`
/// if the table has a layout, or a sort order that starts with an order-preserving transform;
/// `predates_layout`; and `in_other_order` if the table has had another sort order. If none applies, it reads
/// nothing.
void analyze_bounds(TableAnalysis& analysis, Workers& workers);

}  // namespace icekeel::analysis
