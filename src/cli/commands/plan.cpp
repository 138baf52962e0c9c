#include "base/json/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/flags/analysis_flags.h"
#include "cli/flags/scope_flags.h"
#include "engine/orphans.h"
#include "engine/saved_plans.h"
#include "io/draft_file.h"
#include "plan/plan_json.h"
#include "terminal/plan_text.h"

namespace icekeel::cli {
namespace {

struct PlanFlags {
  AnalysisFlags analysis;
  ScopeFlags scope;
  std::string engine;
  std::string engine_catalog;
  std::string out;
  std::optional<std::int64_t> top;
};

std::optional<plan::SqlTarget> sql_target(const PlanFlags& flags, std::int64_t now_ms) {
  if (flags.engine.empty()) return std::nullopt;
  const auto dialect = plan::parse_dialect(lowercase(flags.engine));
  if (!dialect) {
    throw Error(ErrorKind::usage, fmt::format("--for: '{}' is not an engine", flags.engine),
                "Choose from: spark, athena, trino.");
  }
  return plan::SqlTarget{
      *dialect, flags.engine_catalog.empty() ? std::nullopt : std::optional(flags.engine_catalog), now_ms};
}

void save_plan(const plan::Plan& plan, const std::string& path, const Session& session) {
  io::DraftFile file(path, "the plan");
  file.append(plan::format_saved_plan(plan, engine::plan_origin(session.engine())));
  file.close();
}

void print_plan(Session& session, const plan::Plan& plan, const PlanFlags& flags) {
  constexpr std::int64_t default_top = 10;
  terminal::Page page(session.streams().screen());
  terminal::render_plan(page, plan, flags.top.value_or(default_top));
  if (!flags.out.empty()) {
    page.line({"Nothing has been changed. To carry it out: ",
               {"icekeel apply " + shell_quote(flags.out), terminal::Tone::accent}});
  } else if (!plan.steps.empty()) {
    page.paragraph(
        "Nothing has been changed. `icekeel fix` carries it out; or add --for spark, athena or trino to "
        "print the statements.",
        0);
  }
  session.streams().print(page.take());
}

void run_plan_command(const PlanFlags& flags, Session& session) {
  auto target = sql_target(flags, session.now_ms());
  const engine::PlanRequest request{flags.analysis.options(session.now_ms()), flags.scope.scope(),
                                    flags.scope.budget_bytes};
  engine::PreparedPlan prepared =
      engine::plan_tables(session.engine(), flags.analysis.select(session), request);
  session.report_all(prepared.failures);
  if (target) engine::find_files_at_risk(session.engine(), prepared, *target);
  const plan::Plan& plan = prepared.plan;
  const std::vector<plan::StepSql> sql = target ? plan::to_sql(plan, *target) : std::vector<plan::StepSql>{};
  // Save even an empty plan, or yesterday's file would be applied instead.
  if (!flags.out.empty()) save_plan(plan, flags.out, session);
  if (session.wants_json()) {
    session.finish_json(to_json(plan, sql));
  } else if (plan.steps.empty() && session.has_failures()) {
    return;  // "Nothing to do" would not be true.
  } else if (target) {
    session.streams().print(terminal::render_script(plan, sql));
  } else {
    print_plan(session, plan, flags);
  }
}

Runner declare_plan(Flags& flags) {
  auto plan = std::make_shared<PlanFlags>();
  plan->analysis.declare(flags);
  plan->analysis.declare_branch(flags);
  flags.text("--out", "FILE", plan->out, "Also save the plan, for `icekeel apply`");
  flags.text("--for", "ENGINE", plan->engine, "Print the plan as statements for spark, athena or trino");
  flags.text("--for-catalog", "NAME", plan->engine_catalog, "What that engine calls the catalog");
  plan->scope.declare(flags);
  flags.count("--top", 0, plan->top, "Partitions to show for each step. Default: 10");
  return [plan](Session& session) { run_plan_command(*plan, session); };
}

}  // namespace

Command plan_command() {
  return {"plan", "Print the steps that would repair tables, with what each costs and gains",
          "  icekeel plan db.events\n"
          "  icekeel plan db.events --for spark > maintenance.sql\n"
          "  icekeel plan -c prod --budget 50GiB --settled-for 2h --skip orphans --out tonight.json",
          declare_plan};
}

}  // namespace icekeel::cli
