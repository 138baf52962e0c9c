#pragma once

// Saved plans: where one was made, and how it is made ready to run.

#include "cli/repairing.h"
#include "health/saved_plan.h"

namespace icekeel {

PlanOrigin plan_origin(const Session& session);
SavedPlan read_saved_plan(const std::string& path);

/// A plan for a copy names the original's files, and without its rules would change those.
void check_same_remaps(const PlanOrigin& origin, const Access& access);

/// Finds its tables, and leaves out what the policy or the tables now forbid. The session must outlive the
/// result.
PlanRun prepare_saved_plan(Session& session, SavedPlan saved, const RunFlags& flags);

}  // namespace icekeel
