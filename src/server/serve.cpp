#include "server/serve.h"

#include <algorithm>
#include <thread>

#include "base/cancellation.h"
#include "engine/diagnose.h"
#include "engine/receipts/store.h"
#include "server/maintenance_runner.h"
#include "server/routes.h"

namespace icekeel::server {
namespace {

/// Repeats the work until it is cancelled. A failure is logged, unless it is the same as the last.
void repeat_work(const ServerLog& log, std::int64_t interval_ms, const std::function<void()>& work) {
  std::string last_failure;
  std::int64_t start_ms = 0;
  do {
    start_ms = current_time_ms();
    try {
      work();
      last_failure.clear();
    } catch (const std::exception&) {
      const Error error = current_error();
      if (!is_cancelled() && std::exchange(last_failure, error.what()) != error.what()) log.error(error, {});
    }
  } while (wait_unless_cancelled(
      std::clamp<std::int64_t>(start_ms + interval_ms - current_time_ms(), 1, interval_ms)));
}

/// A folder that loses its database would otherwise pass for a folder of tables without a catalog.
void check_same_catalog(const engine::Engine& engine, const std::string& address) {
  if (address.empty() || engine::receipt_catalog(engine) == address) return;
  throw Error(ErrorKind::not_found, fmt::format("the catalog is no longer {}", address),
              "If that is meant, restart the server.");
}

}  // namespace

void serve(const engine::Engine& engine, ServeSettings settings, const ServerLog& log) {
  const StopScope stop(engine.stop_token());
  const bool repairs = std::ranges::any_of(engine.policy().rules, [](const policy::PolicyRule& rule) {
    return rule.actions && !rule.actions->empty();
  });
  if (!engine.is_dry_run() && (repairs || !engine.chosen_state_folder().empty()))
    engine::check_state_is_writable(engine);

  const auto counters = telemetry::ActivityCounters::start(/*keeps_sources=*/false);
  settings.fleet.drafts_plans = true;
  settings.fleet.on_failure = [&](const table::TableName& table, const Error& error) {
    log.error(error, table.text);
  };
  const std::string catalog = engine::receipt_catalog(engine);
  telemetry::Fleet fleet(engine, settings.fleet);
  Schedule schedule;
  MaintenanceRunner runner(engine, settings.fleet.options, fleet, schedule, log);
  Site site(engine,
            {settings.interval_ms, repairs, settings.selection,
             engine::with_absolute_paths(engine::invocation_with(engine, settings.fleet.options))},
            fleet, schedule);
  const HttpServer server(settings.address, settings.token, serving_routes(site, fleet, *counters, schedule));
  log.info(fmt::format("Serving {}. {}", server.url(),
                       repairs ? "It repairs what the policy allows."
                               : "No rule of a --policy lists `actions`, so it changes nothing."));
  const auto keep_repairing = [&] {
    // A round before the first refresh would find no table, and then wait for a whole interval.
    while (!fleet.state()->refreshed_ms && wait_unless_cancelled(50)) continue;
    repeat_work(log, settings.interval_ms, [&] { runner.run_round(); });
  };
  const std::jthread repairer =
      repairs ? std::jthread(with_current_stop_token(keep_repairing)) : std::jthread();
  repeat_work(log, settings.interval_ms, [&] {
    try {
      fleet.refresh([&] {
        check_same_catalog(engine, catalog);
        return settings.select();
      });
      site.publish(std::nullopt);
    } catch (const std::exception&) {
      if (!is_cancelled()) site.publish(current_error());
      throw;
    }
    if (settings.storage_scan_ms > 0)
      fleet.refresh_storage_scans(settings.storage_scan_ms, settings.interval_ms / 2);
    io::trim_cache(engine.cache());
  });
  log.info("Stopping.");
}

}  // namespace icekeel::server
