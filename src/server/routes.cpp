#include "server/routes.h"

#include <algorithm>

#include "engine/receipts.h"
#include "report/report.h"
#include "telemetry/prometheus.h"
#include "terminal/receipt_text.h"

namespace icekeel::server {
namespace {

/// The page of `doctor --html`.
std::string fleet_report(const engine::Engine& engine, const telemetry::FleetState& fleet) {
  std::vector<const telemetry::TableMetrics*> readable;
  std::vector<table::TableFailure> failures;
  for (const telemetry::WatchedTable& table : fleet.tables)
    table.metrics ? readable.push_back(table.metrics.get())
                  : failures.push_back({table.source.name, *table.failure});
  std::ranges::stable_sort(readable, diagnosis::is_worse, &telemetry::TableMetrics::diagnosis);
  std::vector<diagnosis::Diagnosis> diagnoses;
  std::vector<engine::DraftPlan> drafts;
  for (const telemetry::TableMetrics* metrics : readable) {
    diagnoses.push_back(metrics->diagnosis);
    drafts.push_back(metrics->draft);
  }
  const std::vector<plan::Plan> plans = engine::finish_plans(engine, std::move(drafts), fleet.sources());
  return report::render_report({.diagnoses = diagnoses,
                                .plans = plans,
                                .failures = failures,
                                .now_ms = fleet.refreshed_ms.value_or(0)});
}

constexpr std::int64_t max_receipts = 100;

std::string receipts_page(const engine::Engine& engine) {
  const engine::FoundReceipts found = engine::find_receipts(engine, max_receipts);
  terminal::Page page{terminal::Screen()};
  for (const Json& receipt : found.receipts) {
    terminal::render_receipt(page, receipt);
    page.line();
  }
  for (const Error& error : found.unreadable) page.line({error.what()});
  if (found.receipts.empty()) page.line({"No receipts yet."});
  return page.take();
}

std::string receipts_document(const engine::Engine& engine) {
  return to_text({{"schema_version", json_schema_version},
                  {"receipts", engine::find_receipts(engine, max_receipts).receipts}});
}

}  // namespace

std::vector<HttpRoute> serving_routes(const engine::Engine& engine, const telemetry::Fleet& fleet,
                                      const telemetry::ActivityCounters& counters, const Schedule& schedule) {
  constexpr const char* text = "text/plain; charset=utf-8";
  const auto check_ready = [&fleet] {
    if (!fleet.state()->refreshed_ms) throw Error(ErrorKind::io, "no refresh has succeeded yet");
  };
  return {{"/healthz", text, [] { return "ok\n"; }, /*is_public=*/true},
          {"/readyz", text, [=] { return check_ready(), "ok\n"; }, /*is_public=*/true},
          {"/metrics", "text/plain; version=0.0.4; charset=utf-8",
           [&] {
             return telemetry::to_prometheus(
                 {*fleet.state(), counters.entries(), schedule.failures(), current_time_ms()});
           }},
          {"/", "text/html; charset=utf-8",
           [&, check_ready] { return check_ready(), fleet_report(engine, *fleet.state()); }},
          {"/receipts", text, [&] { return receipts_page(engine); }},
          {"/receipts.json", "application/json", [&] { return receipts_document(engine); }}};
}

}  // namespace icekeel::server
