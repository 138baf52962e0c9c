#include "server/routes.h"

#include <algorithm>

#include "engine/receipts.h"
#include "report/report.h"
#include "telemetry/prometheus.h"
#include "terminal/receipt_text.h"

namespace icekeel {
namespace {

/// The page of `doctor --html`.
std::string fleet_report(const Engine& engine, const FleetState& fleet) {
  std::vector<const TableMetrics*> readable;
  std::vector<TableFailure> failures;
  for (const WatchedTable& table : fleet.tables)
    table.metrics ? readable.push_back(table.metrics.get()) : failures.push_back({table.source.name, *table.failure});
  std::ranges::stable_sort(readable, is_worse, &TableMetrics::diagnosis);
  std::vector<Diagnosis> diagnoses;
  std::vector<DraftPlan> drafts;
  for (const TableMetrics* metrics : readable) {
    diagnoses.push_back(metrics->diagnosis);
    drafts.push_back(metrics->draft);
  }
  const std::vector<Plan> plans = finish_plans(engine, std::move(drafts), fleet.sources());
  return render_report({.diagnoses = diagnoses, .plans = plans, .failures = failures, .now_ms = fleet.refreshed_ms.value_or(0)});
}

constexpr std::int64_t max_receipts = 100;

std::string receipts_page(const Engine& engine) {
  const FoundReceipts found = find_receipts(engine, max_receipts);
  Page page{Screen()};
  for (const Json& receipt : found.receipts) {
    render_receipt(page, receipt);
    page.line();
  }
  for (const Error& error : found.unreadable) page.line({error.what()});
  if (found.receipts.empty()) page.line({"No receipts yet."});
  return page.take();
}

std::string receipts_document(const Engine& engine) {
  return to_text({{"schema_version", json_schema_version}, {"receipts", find_receipts(engine, max_receipts).receipts}});
}

}  // namespace

std::vector<HttpRoute> serving_routes(const Engine& engine, const Fleet& fleet, const ActivityCounters& counters,
                                      const Schedule& schedule) {
  constexpr const char* text = "text/plain; charset=utf-8";
  const auto check_ready = [&fleet] {
    if (!fleet.state()->refreshed_ms) throw Error(ErrorKind::io, "no refresh has ended well yet");
  };
  return {{"/healthz", text, [] { return "ok\n"; }, /*is_public=*/true},
          {"/readyz", text, [=] { return check_ready(), "ok\n"; }, /*is_public=*/true},
          {"/metrics", "text/plain; version=0.0.4; charset=utf-8",
           [&] {
             return to_prometheus({*fleet.state(), counters.entries(), schedule.failures(), current_time_ms()});
           }},
          {"/", "text/html; charset=utf-8", [&, check_ready] { return check_ready(), fleet_report(engine, *fleet.state()); }},
          {"/receipts", text, [&] { return receipts_page(engine); }},
          {"/receipts.json", "application/json", [&] { return receipts_document(engine); }}};
}

}  // namespace icekeel
