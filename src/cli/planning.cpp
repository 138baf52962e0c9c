#include "cli/planning.h"

#include <algorithm>

#include "cli/owed_searches.h"
#include "health/budget.h"
#include "health/shared_folders.h"
#include "repair/metadata_forecast.h"
#include "repair/step.h"
#include "table/activity.h"

namespace icekeel {
namespace {

void add_owed_search(const Survey& survey, Scope scope, OwedSearches& owed, Plan& plan) {
  const auto is_its_own = [&](const Step& step) { return step.table_uuid == survey.metadata().uuid; };
  if (!scope.actions.contains(Action::orphans) || std::ranges::any_of(plan.steps, is_its_own) ||
      !owed.include(survey.table))
    return;
  scope.actions = {Action::orphans};
  for (Step& step : make_playbook(survey, scope).steps) {
    step.notes.emplace_back("The last run did not finish this step.");
    plan.steps.push_back(std::move(step));
  }
}

}  // namespace

void ScopeFlags::declare(Flags& flags) {
  flags.list("--only", "ACTIONS", only,
             "Just these of: compact, compact-deletes, compact-manifests, expire, orphans");
  flags.list("--skip", "ACTIONS", skip, "All but these");
  flags.size("--budget", budget_bytes, "Rewrite at most this much, keeping what gains most for each byte");
  flags.age("--settled-for", settled_for_ms, "Leave partitions that were written to within this time");
  flags.toggle("--include-managed", includes_managed,
               "Also do what a Glue optimizer or S3 Tables does already");
}

Scope ScopeFlags::scope() const {
  Scope scope{.settled_for_ms = settled_for_ms, .includes_managed = includes_managed};
  if (!only.empty()) scope.actions.clear();
  for (const std::string& name : only) scope.actions.insert(parse_action(name, "--only"));
  for (const std::string& name : skip) scope.actions.erase(parse_action(name, "--skip"));
  return scope;
}

CostBasis cost_basis(const Session& session, Disposal disposal) {
  return {session.prices(),
          disposal == Disposal::remove ? std::nullopt : std::optional(QuarantineOptions().keep_ms),
          disposal == Disposal::move};
}

Plan make_plan(Session& session, std::span<const TableSource> sources, const PlanRequest& request) {
  ActivityScope observed({.kind = "plan"});
  Plan plan;
  std::vector<TableHome> homes;
  const Events& events = session.access().events;
  OwedSearches owed(session);
  if (request.budget_bytes) {
    const auto surveys = survey_each(session, sources, request.options, [&](Survey survey) {
      if (request.check) request.check(survey);
      return survey;
    });
    plan = plan_within_budget(surveys, request.scope, *request.budget_bytes);
    for (const Survey& survey : surveys) {
      add_owed_search(survey, request.scope, owed, plan);
      forecast_old_metadata(survey.table, plan, events);
      add_costs(plan, survey.table, cost_basis(session, request.disposal));
      homes.push_back(home_of(survey.table));
    }
  } else {
    const auto playbook = [&](const Survey& survey) {
      if (request.check) request.check(survey);
      Plan part = make_playbook(survey, request.scope);
      add_owed_search(survey, request.scope, owed, part);
      forecast_old_metadata(survey.table, part, events);
      add_costs(part, survey.table, cost_basis(session, request.disposal));
      return std::pair(std::move(part), home_of(survey.table));
    };
    for (auto& [part, home] : survey_each(session, sources, request.options, playbook)) {
      plan.append(std::move(part));
      homes.push_back(std::move(home));
    }
  }
  spare_shared_folders({&plan, 1}, sources, homes, session.access(), session.resources().workers);
  observed.outcome = "done";
  return plan;
}

}  // namespace icekeel
