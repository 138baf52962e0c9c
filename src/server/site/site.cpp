#include "server/site/site.h"

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "engine/receipts/store.h"
#include "report/report.h"
#include "report/report_json.h"

namespace icekeel::server {
namespace {

Json standing_json(const std::string& table, const Standing& standing) {
  return {{"table", table},
          {"state", standing.state},
          {"reason", standing.reason},
          {"until", instant_json(standing.until_ms)}};
}

Json problem_json(const std::optional<Error>& error) {
  return error ? Json{{"message", error->what()}, {"next_step", error->next_step()}} : Json();
}

/// The tables that wait for a repair, the soonest first, and then those whose repair the policy does not
/// allow.
Json due_json(const telemetry::FleetState& fleet, const Schedule& schedule, std::int64_t now_ms) {
  constexpr std::size_t most = 50;
  std::vector<std::pair<const std::string*, Standing>> waiting;
  for (const telemetry::WatchedTable& table : fleet.tables) {
    if (table.metrics && !table.metrics->is_replica && !needed_actions(table).empty())
      waiting.emplace_back(&table.source.name.text, schedule.standing(table, now_ms));
  }
  std::ranges::stable_sort(waiting, {}, [](const auto& entry) {
    const Standing& standing = entry.second;
    return std::tuple(standing.state == "policy", standing.state != "repairing", standing.until_ms);
  });
  Json tables = Json::array();
  for (const auto& [name, standing] : waiting | std::views::take(most))
    tables.push_back(standing_json(*name, standing));
  return {{"count", waiting.size()}, {"tables", std::move(tables)}};
}

/// The failed step of each table whose last repair failed, and that still needs one.
Json failing_json(const telemetry::FleetState& fleet, const Json& recent) {
  std::set<std::string_view> unwell;
  for (const telemetry::WatchedTable& table : fleet.tables) {
    if (!table.metrics || !needed_actions(table).empty()) unwell.insert(table.source.name.text);
  }
  std::map<std::string, std::string> last_run;
  Json failing = Json::array();
  for (const Json& entry : recent) {
    const std::string table = entry.at("table");
    const std::string status = entry.at("status");
    const std::string run = entry.at("receipt_id");
    if (!entry.at("is_repair") || last_run.try_emplace(table, run).first->second != run) continue;
    if (status != "done" && status != "skipped" && status != "planned" && unwell.erase(table) > 0)
      failing.push_back(entry);
  }
  return failing;
}

}  // namespace

Site::Site(const engine::Engine& engine, SiteSettings settings, const telemetry::Fleet& fleet,
           const Schedule& schedule)
    : engine_(engine),
      settings_(std::move(settings)),
      fleet_(fleet),
      schedule_(schedule),
      history_(engine, settings_.selection),
      digester_(engine),
      published_(std::make_shared<const Published>(
          Published{.overview = std::make_shared<const FleetOverview>(make_overview(engine, fleet.state())),
                    .history = history_.samples()})) {}

std::shared_ptr<const Site::Published> Site::published() const {
  const MutexLock lock(mutex_);
  return published_;
}

void Site::publish(std::optional<Error> failure) {
  Published next = *published();
  const std::shared_ptr<const telemetry::FleetState> fleet = fleet_.state();
  const std::int64_t now_ms = current_time_ms();
  next.refresh_failure = std::move(failure);
  if (!next.refresh_failure) {
    if (!next.refreshed_ms || !has_same_tables(*fleet, *next.overview->fleet))
      next.overview = std::make_shared<const FleetOverview>(make_overview(engine_, fleet));
    next.refreshed_ms = fleet->refreshed_ms;
    history_.record(next.overview->counts, now_ms);
    next.history = history_.samples();
  }
  try {
    next.receipts = std::make_shared<const ReceiptDigest>(digester_.digest(now_ms));
    next.receipts_failure.reset();
  } catch (const Error& error) {
    check_cancelled();
    next.receipts_failure = error;
  }
  auto state = std::make_shared<const Published>(std::move(next));
  const MutexLock lock(mutex_);
  published_.swap(state);
}

bool Site::is_ready() const {
  return published()->refreshed_ms.has_value();
}

Json Site::status_of(const Published& state) const {
  const std::int64_t now_ms = current_time_ms();
  const std::shared_ptr<const telemetry::FleetState> fleet = fleet_.state();
  // A catalog that hangs gives no error, so only the time shows it.
  const std::int64_t patience_ms =
      (2 * settings_.interval_ms) + to_whole(3 * fleet->refresh_seconds * second_ms) + minute_ms;
  const char* health = state.refresh_failure                        ? "outage"
                       : !state.refreshed_ms                        ? "starting"
                       : now_ms - *state.refreshed_ms > patience_ms ? "late"
                                                                    : "well";
  return {{"health", health},
          {"now_ms", now_ms},
          {"started_at", instant_json(started_ms_)},
          {"refreshed_at", instant_json(state.refreshed_ms)},
          {"age_ms", state.refreshed_ms ? Json(now_ms - *state.refreshed_ms) : Json()},
          {"interval_ms", settings_.interval_ms},
          {"repairs", settings_.repairs && !engine_.is_dry_run()},
          {"overview_at", instant_json(state.overview->fleet->refreshed_ms.value_or(0))},
          {"refresh_failure", problem_json(state.refresh_failure)},
          {"receipts_failure", problem_json(state.receipts_failure)},
          {"history", state.history},
          {"recent", state.receipts->recent},
          {"failing", failing_json(*fleet, state.receipts->recent)},
          {"due", due_json(*fleet, schedule_, now_ms)},
          {"savings", state.receipts->month}};
}

Json Site::status() const {
  return status_of(*published());
}

std::string Site::page() const {
  const auto state = published();
  return report::render_site(state->overview->text, to_text(status_of(*state)));
}

std::string Site::overview_text() const {
  return published()->overview->text;
}

Json Site::table_page(const std::string& name) const {
  constexpr std::size_t rows_per_list = 500;
  const auto is_named = [&](const telemetry::WatchedTable& table) { return table.source.name.text == name; };
  const auto state = published();
  const std::vector<telemetry::WatchedTable>& tables = state->overview->fleet->tables;
  const auto table = std::ranges::find_if(tables, is_named);
  if (table == tables.end()) throw Error(ErrorKind::not_found, "this server watches no table of that name");
  // The latest state has the latest scan for orphans, which changes no diagnosis.
  const auto fleet = fleet_.state();
  const auto latest = std::ranges::find_if(fleet->tables, is_named);
  Json json = {
      {"standing", standing_json(name, schedule_.standing(latest == fleet->tables.end() ? *table : *latest,
                                                          current_time_ms()))},
      {"recent", Json::array()},
      {"report", Json()}};
  if (table->metrics) {
    json["report"] = report::table_json({.diagnoses = {&table->metrics->diagnosis, 1},
                                         .plans = {&state->overview->plans[table - tables.begin()], 1},
                                         .now_ms = table->metrics->analyzed_ms,
                                         .rows = rows_per_list,
                                         .invocation = settings_.invocation},
                                        0);
  }
  const auto ids = state->receipts->ids_of_table.find(name);
  if (ids == state->receipts->ids_of_table.end()) return json;
  try {
    const engine::StateFolder folder = engine::open_state_folder(engine_);
    for (const std::string& id : ids->second)
      json["recent"].get_ref<Json::array_t&>().append_range(
          step_entries(engine::read_receipt(folder, id), name));
  } catch (const Error& error) {
    engine_.events().trace(fmt::format("older receipts are not shown: {}", error.what()));
  }
  return json;
}

std::string Site::receipts_document() const {
  const auto state = published();
  if (state->receipts->document.empty())
    throw Error(ErrorKind::io, state->receipts_failure ? state->receipts_failure->what()
                                                       : "the receipts have not been read yet");
  return state->receipts->document;
}

Json Site::savings() const {
  return published()->receipts->ever;
}

}  // namespace icekeel::server
