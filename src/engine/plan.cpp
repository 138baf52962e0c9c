#include "engine/plan.h"

#include <map>

#include "engine/analyze.h"
#include "engine/planner.h"
#include "plan/saved_plan.h"
#include "table/activity.h"
#include "table/write/commit.h"

namespace icekeel::engine {
namespace {

std::function<table::Table(const plan::Step&)> table_loader(const Engine& engine,
                                                            std::span<const table::TableSource> sources) {
  const auto by_name = std::make_shared<std::map<table::TableName, table::TableSource>>();
  for (const table::TableSource& source : sources) by_name->emplace(source.name, source);
  catalog::Access access = engine.access();
  access.events.warn = Events().warn;  // Planning has already shown the warnings from loading each table.
  return [by_name, access](const plan::Step& step) {
    return table::load_table(by_name->at(step.table), access);
  };
}

}  // namespace

PreparedPlan plan_tables(const Engine& engine, std::span<const table::TableSource> sources,
                         const PlanRequest& request) {
  const StopScope stop(engine.stop_token());
  table::ActivityScope observed({.kind = "plan"});
  PreparedPlan result{.load = table_loader(engine, sources)};
  Planner planner(engine, request.scope, request.disposal);
  policy::AnalysisOptions options = request.options;
  options.limits.budget_bytes = request.budget_bytes;
  const auto for_each_table = [&](auto use) {
    return analyze_each(
        engine, sources, options, result.failures,
        [&](analysis::TableAnalysis&& analysis) {
          if (request.check) request.check(analysis);
          return use(std::move(analysis));
        },
        request.assume);
  };
  std::vector<DraftPlan> drafts;
  if (request.budget_bytes) {
    // A budget weighs the tables against each other, so their analyses are all held at once.
    const auto analyses = for_each_table([](analysis::TableAnalysis analysis) { return analysis; });
    drafts.push_back(planner.draft_within_budget(analyses, *request.budget_bytes));
  } else {
    drafts = for_each_table([&](const analysis::TableAnalysis& analysis) { return planner.draft(analysis); });
  }
  for (plan::Plan& part : finish_plans(engine, std::move(drafts), sources))
    result.plan.append(std::move(part));
  result.id = plan::plan_id(result.plan);
  observed.outcome = "done";
  return result;
}

PreparedPlan part_of(const PreparedPlan& whole, const std::function<bool(const plan::Step&)>& keeps) {
  PreparedPlan part{.load = whole.load};
  std::ranges::copy_if(whole.plan.steps, std::back_inserter(part.plan.steps), keeps);
  part.id = plan::plan_id(part.plan);
  return part;
}

void require_current_version(const analysis::TableAnalysis& analysis) {
  if (!analysis.table.operations) table::check_writable(analysis.table);
}

void require_writable(const analysis::TableAnalysis& analysis) {
  table::check_writable(analysis.table);
}

void require_action(policy::Action action, const analysis::TableAnalysis& analysis) {
  table::check_writable(analysis.table);
  if (action == policy::Action::expire_rows && analysis.old_rows && !analysis.old_rows->problem.empty())
    throw Error(ErrorKind::usage, analysis.old_rows->problem, "Name a column of dates or timestamps.");
  if (action == policy::Action::expire_rows && !analysis.old_rows) {
    throw Error(ErrorKind::usage, "the table has no row retention",
                "Pass --column and --older-than, or a --policy that gives it keep-rows.");
  }
  const std::string refusal = action == policy::Action::analyze  ? analysis.damage
                              : action >= policy::Action::expire ? analysis.retention.forbidden
                                                                 : plan::rewrite_refusal(analysis);
  if (refusal.empty()) return;
  const std::vector<table::OtherOwner>& others = analysis.ownership.others;
  throw Error(ErrorKind::unsupported, fmt::format("{} is refused: {}", to_string(action), refusal),
              "Nothing changed. " + (!others.empty() && refusal == others.front().reason
                                         ? table::ownership_advice(analysis.table, others.front())
                                         : "`icekeel doctor` says more about the table."));
}

}  // namespace icekeel::engine
