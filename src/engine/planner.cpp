#include "engine/planner.h"

#include <algorithm>

#include "base/cancellation.h"
#include "engine/shared_folders.h"
#include "maintain/metadata_forecast.h"
#include "maintain/step.h"
#include "plan/budget.h"
#include "plan/quarantine_step.h"

namespace icekeel::engine {
namespace {

/// Keeps each table's steps together.
void insert_step(plan::Plan& plan, plan::Step step) {
  const auto last = std::ranges::find_last(plan.steps, step.table, &plan::Step::table);
  plan.steps.insert(last.empty() ? plan.steps.end() : std::next(last.begin()), std::move(step));
}

/// Expiry and orphan removal purge the quarantine too, so a quarantine step right after one of them is
/// redundant.
void drop_needless_quarantine_steps(plan::Plan& plan) {
  const auto needless =
      std::ranges::unique(plan.steps, [](const plan::Step& first, const plan::Step& second) {
        return first.action >= policy::Action::expire && plan::is_quarantine_step(second) &&
               first.table == second.table;
      });
  plan.steps.erase(needless.begin(), needless.end());
}

/// Why the store cannot carry out a step that removes files; empty if it can.
std::string obstacle_to(policy::Action action, const io::Restrictions& restrictions,
                        table::Disposal disposal) {
  if (!restrictions.listing.empty()) return restrictions.listing + ", so that is left to the service";
  if (!restrictions.deleting.empty()) return restrictions.deleting + ", so that is left to the service";
  const bool moves = disposal == table::Disposal::move ||
                     (disposal == table::Disposal::wait && action == policy::Action::orphans);
  return moves && !restrictions.copying.empty()
             ? restrictions.copying + ", which moving them to quarantine takes"
             : "";
}

/// With `is_only_action`, the user asked for just that step, so being unable to run it is a failure.
void drop_steps_that_cannot_run(plan::Plan& plan, const table::Table& table, table::Disposal disposal,
                                bool is_only_action) {
  std::optional<io::Restrictions> restrictions;
  std::erase_if(plan.steps, [&](const plan::Step& step) {
    if (step.table != table.name || step.action < policy::Action::expire) return false;
    if (!restrictions) restrictions = table.store->restrictions(table.metadata.location);
    const std::string obstacle = obstacle_to(step.action, *restrictions, disposal);
    if (obstacle.empty()) return false;
    if (is_only_action) {
      throw Error(ErrorKind::unsupported,
                  fmt::format("{} cannot remove files: {}", to_string(step.action), obstacle),
                  "Nothing changed. `icekeel doctor --access` says what the store allows.");
    }
    plan.notes.push_back(
        {table.name, fmt::format("There is no {} step: {}.", to_string(step.action), obstacle)});
    return true;
  });
}

}  // namespace

DraftPlan Planner::draft(const analysis::TableAnalysis& analysis) {
  if (!analysis.is_head()) {
    return {{.notes = {{analysis.table.name,
                        "Nothing is planned: this snapshot is not the head of main, and a repair acts on the "
                        "table as it is now."}}}};
  }
  DraftPlan draft{plan::plan_table(analysis, scope_)};
  complete(analysis, draft);
  return draft;
}

DraftPlan Planner::draft_within_budget(std::span<const analysis::TableAnalysis> analyses,
                                       std::int64_t budget_bytes) {
  DraftPlan draft{plan::plan_within_budget(analyses, scope_, budget_bytes)};
  for (const analysis::TableAnalysis& analysis : analyses) complete(analysis, draft);
  return draft;
}

/// Adds what the pure planners cannot know, since it takes a request to the store or the state folder.
void Planner::complete(const analysis::TableAnalysis& analysis, DraftPlan& draft) {
  const StopScope stop(engine_.stop_token());
  const table::Table& table = analysis.table;
  plan::Plan& plan = draft.unchecked;
  const bool is_on_main = table.branch == main_branch;
  if (is_on_main && scope_.actions.contains(policy::Action::orphans) &&
      !std::ranges::contains(plan.steps, table.name, &plan::Step::table) && pending_scans_.contains(table)) {
    plan::Scope orphans_only = scope_;
    orphans_only.actions = {policy::Action::orphans};
    for (plan::Step& step : plan::plan_table(analysis, orphans_only).steps) {
      step.notes.emplace_back("The last run did not finish this step.");
      plan.steps.push_back(std::move(step));
    }
  }
  drop_steps_that_cannot_run(plan, table, disposal_, scope_.is_required);
  maintain::forecast_old_metadata(table, plan, engine_.events());
  plan::add_costs(plan, table, cost_basis(engine_, disposal_));
  if (auto step = is_on_main && scope_.actions.contains(policy::Action::expire)
                      ? plan::plan_quarantine_step(analysis)
                      : std::nullopt)
    insert_step(plan, *std::move(step));
  draft.folders.push_back(table::folders_of(table));
}

std::vector<plan::Plan> finish_plans(const Engine& engine, std::vector<DraftPlan> drafts,
                                     std::span<const table::TableSource> sources) {
  const StopScope stop(engine.stop_token());
  std::vector<plan::Plan> plans;
  std::vector<table::TableFolders> folders;
  for (DraftPlan& draft : drafts) {
    plans.push_back(std::move(draft.unchecked));
    folders.append_range(draft.folders);
  }
  protect_shared_folders(plans, sources, folders, engine.access(), engine.resources().workers);
  for (plan::Plan& plan : plans) drop_needless_quarantine_steps(plan);
  return plans;
}

plan::CostBasis cost_basis(const Engine& engine, table::Disposal disposal) {
  return {engine.prices(),
          disposal == table::Disposal::remove ? std::nullopt
                                              : std::optional(maintain::QuarantineOptions().keep_ms),
          disposal == table::Disposal::move};
}

}  // namespace icekeel::engine
