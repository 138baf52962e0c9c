#pragma once

// Saved plans: where one was made, and how it is made ready to run.

#include "cli/repairing.h"
#include "health/saved_plan.h"

namespace icekeel {

PlanOrigin plan_origin(const Session& session);

/// Finds its tables, and leaves out what the policy or the tables now forbid. The session must outlive the
/// result.
PlanRun prepare_saved_plan(Session& session, SavedPlan saved, const RunFlags& flags);

}  // namespace icekeel
