#include "server/site/fleet_overview.h"

#include <algorithm>

#include "diagnosis/totals.h"
#include "report/report_json.h"

namespace icekeel::server {

FleetOverview make_overview(const engine::Engine& engine,
                            std::shared_ptr<const telemetry::FleetState> fleet) {
  std::vector<const diagnosis::Diagnosis*> diagnoses;
  std::vector<table::TableFailure> failures;
  std::vector<engine::DraftPlan> drafts;
  diagnosis::Totals totals;
  for (const telemetry::WatchedTable& table : fleet->tables) {
    drafts.push_back(table.metrics ? table.metrics->draft : engine::DraftPlan());
    if (table.failure) failures.push_back({table.source.name, *table.failure});
    if (table.metrics) totals.add(*diagnoses.emplace_back(&table.metrics->diagnosis));
  }
  std::ranges::stable_sort(diagnoses,
                           [](const auto* a, const auto* b) { return diagnosis::is_worse(*a, *b); });
  FleetOverview overview{.plans = engine::finish_plans(engine, std::move(drafts), fleet->sources())};
  Json head = report::overview_json({.failures = failures, .now_ms = fleet->refreshed_ms.value_or(0)});
  head["totals"] = to_json(totals);
  overview.counts = head["totals"]["tables_by_health"];
  overview.counts["failed"] = failures.size();
  // The rows become text one by one, since thousands of them would take ten times the memory as values.
  head.erase("tables");
  overview.text = R"({"tables":[)";
  for (const diagnosis::Diagnosis* diagnosis : diagnoses)
    overview.text +=
        (diagnosis == diagnoses.front() ? "" : ",") + to_text(report::row_json(*diagnosis, nullptr));
  overview.text += "]," + to_text(head).substr(1);
  overview.text.shrink_to_fit();
  overview.fleet = std::move(fleet);
  return overview;
}

bool has_same_tables(const telemetry::FleetState& a, const telemetry::FleetState& b) {
  return std::ranges::equal(a.tables, b.tables,
                            [](const telemetry::WatchedTable& one, const telemetry::WatchedTable& other) {
                              const auto failure_of = [](const telemetry::WatchedTable& table) {
                                return std::string_view(table.failure ? table.failure->what() : "");
                              };
                              return one.source.name == other.source.name && one.metrics == other.metrics &&
                                     failure_of(one) == failure_of(other);
                            });
}

}  // namespace icekeel::server
