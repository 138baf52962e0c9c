#pragma once

#include "engine/plan.h"
#include "plan/saved_plan.h"

namespace icekeel {

/// Where a plan of this engine's is made, for a later run to find its tables from.
PlanOrigin plan_origin(const Engine& engine);
SavedPlan read_saved_plan(const std::string& path);

/// The `--remap` rules, as OLD=NEW.
std::vector<std::string> remap_texts(const Access& access);
/// A plan for a copy names the original's files, and without its `--remap` rules would change those.
void check_same_remaps(const PlanOrigin& origin, const Access& access);

/// Finds its tables, and leaves out what the policy or their neighbours now forbid. The steps of a table
/// that cannot be used stay, so that the receipt shows them failing; a dry run lists it as a failure.
PreparedPlan prepare_saved_plan(const Engine& engine, SavedPlan saved, Disposal disposal = Disposal::wait);

}  // namespace icekeel
