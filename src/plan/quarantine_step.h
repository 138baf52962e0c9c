#pragma once

// Expiry and orphan removal also purge a table's quarantine. This step does it for a table that needs
// neither.

#include "plan/plan.h"

namespace icekeel::plan {

/// Returns an `expire` step that expires no snapshot, if any quarantine records are due.
std::optional<Step> plan_quarantine_step(const analysis::TableAnalysis& analysis);
bool is_quarantine_step(const Step& step);

}  // namespace icekeel::plan
