#include "base/text.h"
#include "cli/command.h"
#include "cli/surveying.h"
#include "health/budget.h"
#include "health/plan_json.h"
#include "health/shared_folders.h"
#include "terminal/plan_text.h"

namespace icekeel {
namespace {

struct PlanFlags {
  SurveyFlags survey;
  std::string engine;
  std::string engine_catalog;
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::optional<std::int64_t> budget_bytes;
  std::optional<std::int64_t> settled_for_ms;
  std::optional<std::int64_t> top;
};

Scope scope_of(const PlanFlags& flags) {
  Scope scope{.settled_for_ms = flags.settled_for_ms};
  if (!flags.only.empty()) scope.actions.clear();
  for (const std::string& name : flags.only) scope.actions.insert(parse_action(name, "--only"));
  for (const std::string& name : flags.skip) scope.actions.erase(parse_action(name, "--skip"));
  return scope;
}

std::optional<SqlTarget> sql_target(const PlanFlags& flags, std::int64_t now_ms) {
  if (flags.engine.empty()) return std::nullopt;
  const auto dialect = parse_dialect(lowercase(flags.engine));
  if (!dialect) {
    throw Error(ErrorKind::usage, fmt::format("--for: '{}' is not an engine", flags.engine),
                "Choose from: spark, athena, trino.");
  }
  return SqlTarget{*dialect,
                   flags.engine_catalog.empty() ? std::nullopt : std::optional(flags.engine_catalog), now_ms};
}

Plan make_plan(const PlanFlags& flags, Session& session) {
  const Scope scope = scope_of(flags);
  const SurveyOptions options = flags.survey.options(session);
  const auto sources = select_tables(session.access(), flags.survey.tables, flags.survey.excluded);
  Plan plan;
  std::vector<TableHome> homes;
  if (flags.budget_bytes) {
    const auto surveys = survey_each(session, sources, options, [](Survey survey) { return survey; });
    plan = plan_within_budget(surveys, scope, *flags.budget_bytes);
    for (const Survey& survey : surveys) homes.push_back(home_of(survey.table));
  } else {
    const auto playbook = [&](const Survey& survey) {
      return std::pair(make_playbook(survey, scope), home_of(survey.table));
    };
    for (auto& [part, home] : survey_each(session, sources, options, playbook)) {
      plan.append(std::move(part));
      homes.push_back(std::move(home));
    }
  }
  spare_shared_folders({&plan, 1}, sources, homes, session.access(), session.resources().workers);
  return plan;
}

ExitStatus run_plan(const PlanFlags& flags, Session& session) {
  constexpr std::int64_t default_top = 10;
  const auto target = sql_target(flags, session.now_ms());
  const Plan plan = make_plan(flags, session);
  const std::vector<StepSql> sql = target ? to_sql(plan, *target) : std::vector<StepSql>{};
  if (session.wants_json()) {
    session.finish_json(to_json(plan, sql));
  } else if (plan.steps.empty() && session.has_failures()) {
    return ExitStatus::failed;  // "Nothing to do" would not be true.
  } else if (target) {
    session.streams().print(render_script(plan, sql));
  } else {
    Page page(session.streams().screen());
    render_plan(page, plan, flags.top.value_or(default_top));
    session.streams().print(page.take());
  }
  return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
}

Runner declare(Flags& flags) {
  auto plan = std::make_shared<PlanFlags>();
  plan->survey.declare(flags);
  flags.text("--for", "ENGINE", plan->engine, "Print the plan as statements for spark, athena or trino");
  flags.text("--for-catalog", "NAME", plan->engine_catalog, "What that engine calls the catalog");
  flags.list("--only", "ACTIONS", plan->only,
             "Just these of: compact, compact-deletes, compact-manifests, expire, orphans");
  flags.list("--skip", "ACTIONS", plan->skip, "All but these");
  flags.size("--budget", plan->budget_bytes,
             "Rewrite at most this much, keeping what gains most for each byte");
  flags.age("--settled-for", plan->settled_for_ms, "Leave partitions that were written to within this time");
  flags.count("--top", 0, plan->top, "Partitions to show of each step. Default: 10");
  return [plan](Session& session) { return run_plan(*plan, session); };
}

}  // namespace

Command plan_command() {
  return {"plan", "Print the steps that would cure tables, with what each costs and gains",
          "  icekeel plan db.events\n"
          "  icekeel plan db.events --for spark > maintenance.sql\n"
          "  icekeel plan -c prod --budget 50GiB --settled-for 2h --skip orphans",
          declare};
}

}  // namespace icekeel
