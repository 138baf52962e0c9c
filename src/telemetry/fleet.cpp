#include "telemetry/fleet.h"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "diagnosis/prices.h"
#include "engine/analyze.h"
#include "engine/diagnose.h"

namespace icekeel::telemetry {
namespace {

engine::Engine without_progress(const engine::Engine& engine) {
  return engine.with_events({.warn = engine.events().warn, .trace = engine.events().trace});
}

/// For each table, whether another table keeps files in its folder. Those files would be counted as its
/// orphans.
std::vector<bool> find_shared_folders(const engine::Engine& engine, const FleetState& state,
                                      std::span<WatchedTable* const> tables) {
  std::vector<engine::DraftPlan> drafts;
  for (const WatchedTable* table : tables) {
    const table::TableFolders& folders = table->metrics->folders;
    const plan::Step scan{.table = folders.name,
                          .table_uuid = folders.uuid,
                          .location = folders.location,
                          .action = policy::Action::orphans};
    drafts.push_back({.unchecked = {.steps = {scan}}});
  }
  for (const WatchedTable& table : state.tables) {
    if (table.metrics) drafts.front().folders.push_back(table.metrics->folders);
  }
  std::vector<bool> is_shared;
  for (const plan::Plan& plan : engine::finish_plans(engine, std::move(drafts), state.sources()))
    is_shared.push_back(plan.steps.empty());
  return is_shared;
}

}  // namespace

std::vector<table::TableSource> FleetState::sources() const {
  return {std::from_range, tables | std::views::transform(&WatchedTable::source)};
}

Fleet::Fleet(const engine::Engine& engine, FleetSettings settings)
    : engine_(without_progress(engine)), settings_(std::move(settings)) {}

std::shared_ptr<const FleetState> Fleet::state() const {
  const MutexLock lock(mutex_);
  return state_;
}

void Fleet::publish(FleetState state) {
  auto next = std::make_shared<const FleetState>(std::move(state));
  const MutexLock lock(mutex_);
  state_.swap(next);
}

void Fleet::mark_changed(const table::TableName& name, bool has_lost_orphans) {
  const MutexLock lock(mutex_);
  marked_[name] |= has_lost_orphans;
}

void Fleet::update(WatchedTable& table, bool is_marked, engine::Planner& planner) const {
  const table::TableSource& source = table.source;
  policy::AnalysisOptions options = settings_.options;
  options.now_ms = current_time_ms();
  options.watches_queries = true;
  const auto is_known = [&](const std::string& location) {
    return location == table.metrics->diagnosis.metadata_location;
  };
  const bool may_stand =
      table.metrics && !is_marked && options.now_ms - table.metrics->analyzed_ms < settings_.reanalyze_ms;
  try {
    if (may_stand && source.catalog && is_known(source.catalog->metadata_location(source.name.id))) return;
    table::Table loaded = table::load_table(source, engine_.access());
    if (may_stand && is_known(loaded.metadata_location)) return;
    TableMetrics measured =
        measure_table(engine::analyze(engine_, std::move(loaded), options),
                      engine::invocation_with(engine_, options), settings_.drafts_plans ? &planner : nullptr);
    price_findings(measured.diagnosis, engine_.prices());
    const auto before =
        std::exchange(table.metrics, std::make_shared<const TableMetrics>(std::move(measured)));
    table.failure.reset();
    const table::TableFolders& folders = table.metrics->folders;
    if (before && (before->folders.uuid != folders.uuid || before->folders.location != folders.location))
      table.storage_scan.reset();
  } catch (const std::exception&) {
    check_cancelled();
    const Error error = current_error();
    ++(error.kind() == ErrorKind::denied ? table.access_errors : table.read_errors);
    if (!table.failure || std::string_view(table.failure->what()) != error.what())
      settings_.on_failure(source.name, error);
    table.failure = error;
    table.metrics.reset();
  }
}

void Fleet::add_lags(std::vector<WatchedTable>& tables) const {
  catalog::Access origin = engine_.access();
  origin.catalog = settings_.replicas_of;
  origin.properties.clear();
  std::shared_ptr<const catalog::Catalog> catalog;
  for (WatchedTable& table : tables) {
    table.lag.reset();
    if (origin.catalog.empty() || !table.metrics || !table.metrics->is_replica) continue;
    try {
      if (!catalog) catalog = catalog::open_catalog(origin);
      const TableMetadata source = catalog->load_table(table.source.name.id).metadata;
      const TableMetadata replica = table::load_table(table.source, engine_.access()).metadata;
      if (!replica::is_replica_of(replica, source)) fail_invalid("the table of that name is not its source");
      table.lag = replica::lag_of(source, &replica, current_time_ms());
    } catch (const Error& error) {
      check_cancelled();
      ++(error.kind() == ErrorKind::denied ? table.access_errors : table.read_errors);
      origin.events.warn(fmt::format("{}: --replicas-of: {}", table.source.name.text, error.what()));
    }
  }
}

void Fleet::refresh(const std::function<std::vector<table::TableSource>()>& select) {
  const StopScope stop(engine_.stop_token());
  const auto start = std::chrono::steady_clock::now();
  FleetState next = *state();
  std::vector<table::TableSource> sources;
  try {
    sources = select();
  } catch (const Error&) {
    ++next.failed_refreshes;
    publish(std::move(next));
    throw;
  }
  std::map<table::TableName, bool> marked;
  {
    const MutexLock lock(mutex_);
    marked.swap(marked_);
  }
  std::map<table::TableName, WatchedTable> earlier;
  for (const WatchedTable& table : std::exchange(next.tables, {})) earlier[table.source.name] = table;
  engine::Planner planner(engine_);
  const auto look = [&](std::size_t i) {
    check_cancelled();
    const table::TableName& key = sources[i].name;
    WatchedTable table = earlier.contains(key) ? earlier.at(key) : WatchedTable();
    const auto before = table.metrics;
    table.source = sources[i];
    table.maintenance = policy::maintenance_of(engine_.policy(), table.source.name);
    if (marked.contains(key) && marked.at(key)) table.storage_scan.reset();
    update(table, marked.contains(key), planner);
    return std::pair(table.metrics && table.metrics != before, std::move(table));
  };
  Workers& workers = engine_.resources().workers;
  Workers more(table::tables_at_once(sources, workers.threads()));
  larger_of(workers, more)
      .map_in_order(sources.size(), look, [&](std::size_t, std::pair<bool, WatchedTable> found) {
        next.analyses += found.first ? 1 : 0;
        next.tables.push_back(std::move(found.second));
      });
  add_lags(next.tables);
  ++next.refreshes;
  next.refreshed_ms = current_time_ms();
  next.refresh_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  publish(std::move(next));
}

void Fleet::refresh_storage_scans(std::int64_t every_ms, std::int64_t for_ms) {
  const StopScope stop(engine_.stop_token());
  const std::int64_t start_ms = current_time_ms();
  FleetState next = *state();
  std::vector<WatchedTable*> due;
  for (WatchedTable& table : next.tables) {
    if (table.metrics && (!table.storage_scan || start_ms - table.storage_scan->taken_ms >= every_ms))
      due.push_back(&table);
  }
  if (due.empty()) return;
  const std::vector<bool> is_shared = find_shared_folders(engine_, next, due);
  for (std::size_t i = 0; i < due.size() && (i == 0 || current_time_ms() - start_ms < for_ms); ++i) {
    const table::TableSource& source = due[i]->source;
    const auto age_ms = policy::with_policy({}, engine_.policy(), source.name).limits.orphan_min_age_ms;
    try {
      due[i]->storage_scan =
          scan_storage(table::load_table(source, engine_.access()), age_ms.value_or(plan::orphan_age_ms),
                       is_shared[i], engine_.resources());
    } catch (const Error&) {
      check_cancelled();  // The next refresh reports a table that cannot be loaded.
    }
  }
  publish(std::move(next));
}

}  // namespace icekeel::telemetry
