#include "engine/orphans.h"

#include "base/cancellation.h"
#include "input/file_list.h"
#include "maintain/storage/orphans.h"
#include "plan/quarantine_step.h"

namespace icekeel::engine {
namespace {

std::string describe_foreign_file(const Engine& engine, const plan::Step& step, const table::Table& table) {
  const maintain::Orphans orphans = maintain::find_orphans(step, table, {.resources = engine.resources()});
  const std::string& name =
      orphans.foreign_files.empty() ? orphans.hidden_foreign_name : orphans.foreign_files.front().location;
  return name.empty() ? "" : name + ", which is not Iceberg's";
}

}  // namespace

std::shared_ptr<const maintain::ListedFiles> read_listed_files(const Engine& engine, const plan::Plan& plan,
                                                               const std::string& file_list) {
  const StopScope stop(engine.stop_token());
  std::vector<std::string> locations;
  locations.reserve(plan.steps.size());
  for (const plan::Step& step : plan.steps) locations.push_back(step.location);
  const auto listed = std::make_shared<maintain::ListedFiles>(locations);
  with_context("--file-list", [&] {
    input::read_file_list(engine.access(), file_list, engine.resources(),
                          [&](std::string_view location) { listed->add(location); });
  });
  return listed;
}

void find_files_at_risk(const Engine& engine, PreparedPlan& prepared, plan::SqlTarget& target) {
  const StopScope stop(engine.stop_token());
  target.has_searched_folders = true;
  if (target.dialect == plan::Dialect::spark) return;
  const policy::Action action =
      target.dialect == plan::Dialect::athena ? policy::Action::expire : policy::Action::orphans;
  for (plan::Step& step : prepared.plan.steps) {
    if (step.action != action || plan::is_quarantine_step(step) || !step.at_risk_from_engines.empty())
      continue;
    try {
      step.at_risk_from_engines = describe_foreign_file(engine, step, prepared.load(step));
    } catch (const Error& error) {
      check_cancelled();
      step.at_risk_from_engines = fmt::format(
          "whatever else is in the table's folder, which could not be searched ({})", error.what());
    }
  }
}

}  // namespace icekeel::engine
