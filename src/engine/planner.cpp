#include "engine/planner.h"

#include <algorithm>

#include "base/cancellation.h"
#include "engine/shared_folders.h"
#include "maintain/metadata_forecast.h"
#include "maintain/step.h"
#include "plan/budget.h"
#include "plan/quarantine_step.h"

namespace icekeel {
namespace {

/// Keeps each table's steps together.
void insert_step(Plan& plan, Step step) {
  const auto last = std::ranges::find_last(plan.steps, step.table, &Step::table);
  plan.steps.insert(last.empty() ? plan.steps.end() : std::next(last.begin()), std::move(step));
}

/// Expiry and orphan removal purge the quarantine too, and they come just before its own step.
void drop_needless_quarantine_steps(Plan& plan) {
  const auto needless = std::ranges::unique(plan.steps, [](const Step& first, const Step& second) {
    return first.action >= Action::expire && is_quarantine_step(second) && first.table == second.table;
  });
  plan.steps.erase(needless.begin(), needless.end());
}

}  // namespace

DraftPlan Planner::draft(const TableAnalysis& analysis) {
  if (!analysis.is_current()) {
    return {{.notes = {{analysis.table.name,
                       "Nothing is planned: this snapshot is not the head of main, and a repair acts on the "
                       "table as it is now."}}}};
  }
  DraftPlan draft{plan_table(analysis, scope_)};
  complete(analysis, draft);
  return draft;
}

DraftPlan Planner::draft_within_budget(std::span<const TableAnalysis> analyses, std::int64_t budget_bytes) {
  DraftPlan draft{plan_within_budget(analyses, scope_, budget_bytes)};
  for (const TableAnalysis& analysis : analyses) complete(analysis, draft);
  return draft;
}

/// Adds what the pure planners cannot know, since it takes a request to the store or the state folder.
void Planner::complete(const TableAnalysis& analysis, DraftPlan& draft) {
  const StopScope stop(engine_.stop_token());
  const Table& table = analysis.table;
  Plan& plan = draft.unchecked;
  if (scope_.actions.contains(Action::orphans) && !std::ranges::contains(plan.steps, table.name, &Step::table) &&
      pending_scans_.contains(table)) {
    Scope orphans_only = scope_;
    orphans_only.actions = {Action::orphans};
    for (Step& step : plan_table(analysis, orphans_only).steps) {
      step.notes.emplace_back("The last run did not finish this step.");
      plan.steps.push_back(std::move(step));
    }
  }
  forecast_old_metadata(table, plan, engine_.events());
  add_costs(plan, table, cost_basis(engine_, disposal_));
  if (auto step = scope_.actions.contains(Action::expire) ? plan_quarantine_step(analysis) : std::nullopt)
    insert_step(plan, *std::move(step));
  draft.folders.push_back(folders_of(table));
}

std::vector<Plan> finish_plans(const Engine& engine, std::vector<DraftPlan> drafts, std::span<const TableSource> sources) {
  const StopScope stop(engine.stop_token());
  std::vector<Plan> plans;
  std::vector<TableFolders> folders;
  for (DraftPlan& draft : drafts) {
    plans.push_back(std::move(draft.unchecked));
    folders.append_range(draft.folders);
  }
  spare_shared_folders(plans, sources, folders, engine.access(), engine.resources().workers);
  for (Plan& plan : plans) drop_needless_quarantine_steps(plan);
  return plans;
}

CostBasis cost_basis(const Engine& engine, Disposal disposal) {
  return {engine.prices(),
          disposal == Disposal::remove ? std::nullopt : std::optional(QuarantineOptions().keep_ms),
          disposal == Disposal::move};
}

}  // namespace icekeel
