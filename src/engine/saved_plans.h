#pragma once

#include "engine/plan.h"
#include "plan/saved_plan.h"

namespace icekeel::engine {

/// Where a plan of this engine's is made, for a later run to find its tables from.
plan::PlanOrigin plan_origin(const Engine& engine);
plan::SavedPlan read_saved_plan(const std::string& path);

/// The `--remap` rules, as OLD=NEW.
std::vector<std::string> remap_texts(const catalog::Access& access);
/// A plan for a copy names the original's files, and without its `--remap` rules would change those.
void check_same_remaps(const plan::PlanOrigin& origin, const catalog::Access& access);

/// Finds its tables, and leaves out what the policy or their neighbours now forbid. The steps of a table
/// that cannot be used stay, so that the receipt shows them failing; a dry run lists it as a failure.
PreparedPlan prepare_saved_plan(const Engine& engine, plan::SavedPlan saved,
                                table::Disposal disposal = table::Disposal::wait);

}  // namespace icekeel::engine
