#include "engine/plan.h"

#include <map>

#include "engine/analyze.h"
#include "engine/planner.h"
#include "plan/saved_plan.h"
#include "table/activity.h"
#include "table/write/commit.h"

namespace icekeel {
namespace {

std::function<Table(const Step&)> table_loader(const Engine& engine, std::span<const TableSource> sources) {
  const auto by_name = std::make_shared<std::map<TableName, TableSource>>();
  for (const TableSource& source : sources) by_name->emplace(source.name, source);
  Access access = engine.access();
  access.events.warn = Events().warn;  // Planning has given the warnings of a load.
  return [by_name, access](const Step& step) { return load_table(by_name->at(step.table), access); };
}

}  // namespace

PreparedPlan plan_tables(const Engine& engine, std::span<const TableSource> sources, const PlanRequest& request) {
  const StopScope stop(engine.stop_token());
  ActivityScope observed({.kind = "plan"});
  PreparedPlan result{.load = table_loader(engine, sources)};
  Planner planner(engine, request.scope, request.disposal);
  const auto for_each_table = [&](auto use) {
    return analyze_each(engine, sources, request.options, result.failures, [&](TableAnalysis analysis) {
      if (request.check) request.check(analysis);
      return use(std::move(analysis));
    });
  };
  std::vector<DraftPlan> drafts;
  if (request.budget_bytes) {
    // A budget weighs the tables against each other, so their analyses are all held at once.
    const auto analyses = for_each_table([](TableAnalysis analysis) { return analysis; });
    drafts.push_back(planner.draft_within_budget(analyses, *request.budget_bytes));
  } else {
    drafts = for_each_table([&](const TableAnalysis& analysis) { return planner.draft(analysis); });
  }
  for (Plan& part : finish_plans(engine, std::move(drafts), sources)) result.plan.append(std::move(part));
  result.id = plan_id(result.plan);
  observed.outcome = "done";
  return result;
}

PreparedPlan part_of(const PreparedPlan& whole, const std::function<bool(const Step&)>& keeps) {
  PreparedPlan part{.load = whole.load};
  std::ranges::copy_if(whole.plan.steps, std::back_inserter(part.plan.steps), keeps);
  part.id = plan_id(part.plan);
  return part;
}

void require_current_version(const TableAnalysis& analysis) {
  if (!analysis.table.operations) check_writable(analysis.table);
}

void require_writable(const TableAnalysis& analysis) {
  check_writable(analysis.table);
}

void require_action(Action action, const TableAnalysis& analysis) {
  check_writable(analysis.table);
  const std::string refusal = action >= Action::expire ? analysis.retention.forbidden : rewrite_refusal(analysis);
  if (refusal.empty()) return;
  const std::vector<OtherOwner>& others = analysis.ownership.others;
  throw Error(ErrorKind::unsupported, fmt::format("{} is refused: {}", to_string(action), refusal),
              "Nothing changed. " + (!others.empty() && refusal == others.front().reason
                                         ? ownership_advice(analysis.table, others.front())
                                         : "`icekeel doctor` says more about the table."));
}

}  // namespace icekeel
