#pragma once

#include "engine/plan.h"
#include "plan/saved_plan.h"

namespace icekeel::engine {

/// The origin to save with this engine's plans, so that a later run can find their tables.
plan::PlanOrigin plan_origin(const Engine& engine);
plan::SavedPlan read_saved_plan(const std::string& path);

/// The `--remap` rules, as OLD=NEW.
std::vector<std::string> remap_texts(const catalog::Access& access);
/// A plan for a copied table names the original's files, and would change the original if it ran without the
/// same `--remap` rules.
void check_same_remaps(const plan::PlanOrigin& origin, const catalog::Access& access);

/// Loads the plan's tables, and drops the steps that the policy or a shared folder now forbids. The steps of
/// a table that cannot be used stay, so that the receipt shows them failing; a dry run lists the table as a
/// failure.
PreparedPlan prepare_saved_plan(const Engine& engine, plan::SavedPlan saved,
                                table::Disposal disposal = table::Disposal::wait);

}  // namespace icekeel::engine
