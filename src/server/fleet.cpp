#include "server/fleet.h"

#include <algorithm>
#include <chrono>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "report/report.h"
#include "table/select.h"

namespace icekeel {
namespace {

/// Every catalog of these is listed, so a neighbour that is not watched counts too.
void spare_neighbours(std::span<Plan> plans, const FleetState& state, const FleetSettings& settings) {
  std::vector<TableSource> sources;
  std::vector<TableHome> homes;
  for (const Watched& table : state.tables) {
    sources.push_back(table.source);
    if (table.vitals) homes.push_back(table.vitals->home);
  }
  spare_shared_folders(plans, sources, homes, settings.access, settings.resources.workers);
}

}  // namespace

std::string key_of(const TableName& name) {
  return fmt::format("{}\n{}\n{}", name.catalog.value_or(""), name.catalog_argument, name.text);
}

std::shared_ptr<const FleetState> Fleet::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Fleet::publish(FleetState state) {
  auto next = std::make_shared<const FleetState>(std::move(state));
  const std::scoped_lock lock(mutex_);
  state_.swap(next);
}

void Fleet::mark_changed(const TableName& name, bool has_lost_orphans) {
  const std::scoped_lock lock(mutex_);
  marked_[key_of(name)] |= has_lost_orphans;
}

void Fleet::update(Watched& table, bool is_marked) const {
  const TableSource& source = table.source;
  SurveyOptions options = with_policy(settings_.options, settings_.policy, source.name);
  options.now_ms = current_time_ms();
  const auto is_known = [&](const std::string& location) {
    return location == table.vitals->diagnosis.metadata_location;
  };
  const bool may_stand =
      table.vitals && !is_marked && options.now_ms - table.vitals->surveyed_ms < settings_.resurvey_ms;
  try {
    if (may_stand && source.catalog && is_known(source.catalog->metadata_location(source.name.id))) return;
    Table loaded = load_table(source, settings_.access);
    if (may_stand && is_known(loaded.metadata_location)) return;
    const auto before = std::exchange(
        table.vitals,
        std::make_shared<const Vitals>(take_vitals(
            survey_table(std::move(loaded), options, settings_.resources), settings_.invocation)));
    table.failure.reset();
    const TableHome& home = table.vitals->home;
    if (before && (before->home.uuid != home.uuid || before->home.location != home.location))
      table.deep.reset();
  } catch (const std::exception&) {
    check_interrupt();
    const Error error = current_error();
    ++(error.kind() == ErrorKind::denied ? table.access_errors : table.read_errors);
    if (!table.failure || std::string_view(table.failure->what()) != error.what())
      settings_.on_failure(source.name, error);
    table.failure = error;
    table.vitals.reset();
  }
}

void Fleet::add_lags(std::vector<Watched>& tables) const {
  Access home = settings_.access;
  home.catalog = settings_.replicas_of;
  home.properties.clear();
  std::shared_ptr<const Catalog> catalog;
  for (Watched& table : tables) {
    table.lag.reset();
    if (home.catalog.empty() || !table.vitals || !table.vitals->is_replica) continue;
    try {
      if (!catalog) catalog = open_catalog(home);
      const TableMetadata source = catalog->load_table(table.source.name.id).metadata;
      const TableMetadata replica = load_table(table.source, settings_.access).metadata;
      if (!is_replica_of(replica, source)) fail_invalid("the table of that name is not its source");
      table.lag = lag_of(source, &replica, current_time_ms());
    } catch (const Error& error) {
      check_interrupt();
      ++(error.kind() == ErrorKind::denied ? table.access_errors : table.read_errors);
      home.events.warn(fmt::format("{}: --replicas-of: {}", table.source.name.text, error.what()));
    }
  }
}

void Fleet::refresh(const std::function<std::vector<TableSource>()>& select) {
  const auto start = std::chrono::steady_clock::now();
  FleetState next = *state();
  std::vector<TableSource> sources;
  try {
    sources = select();
  } catch (const Error&) {
    ++next.failed_refreshes;
    publish(std::move(next));
    throw;
  }
  std::map<std::string, bool> marked;
  {
    const std::scoped_lock lock(mutex_);
    marked.swap(marked_);
  }
  std::map<std::string, Watched> earlier;
  for (Watched& table : std::exchange(next.tables, {})) earlier[key_of(table.source.name)] = std::move(table);
  const auto look = [&](std::size_t i) {
    check_interrupt();
    const std::string key = key_of(sources[i].name);
    Watched table = earlier.contains(key) ? earlier.at(key) : Watched();
    const auto before = table.vitals;
    table.source = sources[i];
    table.upkeep = upkeep_of(settings_.policy, table.source.name);
    if (marked.contains(key) && marked.at(key)) table.deep.reset();
    update(table, marked.contains(key));
    return std::pair(table.vitals && table.vitals != before, std::move(table));
  };
  Workers& workers = settings_.resources.workers;
  Workers more(tables_at_once(sources, workers.threads()));
  larger_of(workers, more)
      .map_in_order(sources.size(), look, [&](std::size_t, std::pair<bool, Watched> found) {
        next.surveys += found.first ? 1 : 0;
        next.tables.push_back(std::move(found.second));
      });
  add_lags(next.tables);
  ++next.refreshes;
  next.refreshed_ms = current_time_ms();
  next.refresh_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  publish(std::move(next));
}

void Fleet::refresh_deep_looks(std::int64_t every_ms, std::int64_t for_ms, const RowResources& resources) {
  const std::int64_t start_ms = current_time_ms();
  FleetState next = *state();
  std::vector<Watched*> due;
  std::vector<Plan> searches;
  for (Watched& table : next.tables) {
    if (!table.vitals || (table.deep && start_ms - table.deep->taken_ms < every_ms)) continue;
    const TableHome& home = table.vitals->home;
    due.push_back(&table);
    searches.emplace_back().steps.push_back(
        {.table = home.name, .table_uuid = home.uuid, .location = home.location, .action = Action::orphans});
  }
  if (due.empty()) return;
  spare_neighbours(searches, next, settings_);
  for (std::size_t i = 0; i < due.size() && (i == 0 || current_time_ms() - start_ms < for_ms); ++i) {
    const TableSource& source = due[i]->source;
    const auto age_ms = with_policy({}, settings_.policy, source.name).limits.orphan_min_age_ms;
    try {
      due[i]->deep = look_deeply(load_table(source, settings_.access), age_ms.value_or(orphan_age_ms),
                                 searches[i].steps.empty(), resources);
    } catch (const Error&) {
      check_interrupt();  // The next refresh reports a table that cannot be loaded.
    }
  }
  publish(std::move(next));
}

std::string Fleet::report() const {
  const auto known = state();
  std::vector<const Vitals*> readable;
  std::vector<FailedTable> failures;
  for (const Watched& table : known->tables)
    table.vitals ? readable.push_back(table.vitals.get())
                 : failures.push_back({table.source.name, *table.failure});
  std::ranges::stable_sort(readable, is_worse, &Vitals::diagnosis);
  std::vector<Diagnosis> diagnoses;
  std::vector<Plan> plans;
  for (const Vitals* vitals : readable) {
    diagnoses.push_back(vitals->diagnosis);
    plans.push_back(vitals->playbook);
  }
  spare_neighbours(plans, *known, settings_);
  return render_report({.diagnoses = diagnoses,
                        .plans = plans,
                        .failures = failures,
                        .now_ms = known->refreshed_ms.value_or(0)});
}

}  // namespace icekeel
