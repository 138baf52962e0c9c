#include "engine/receipts/totals.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "engine/receipts/store.h"
#include "io/location.h"

namespace icekeel::engine {
namespace {

constexpr StoredFormat totals_format{"icekeel-totals", 1};
constexpr StoredFormat retention_format{"icekeel-receipt-retention", 1};
constexpr std::int64_t default_retention_ms = 365 * day_ms;
/// A receipt that is still unfinished after this long is taken to be of a killed run.
constexpr std::int64_t longest_run_ms = 7 * day_ms;

std::string totals_folder(const StateFolder& state) {
  return io::child_of(state.location, "totals");
}

std::string day_location(const StateFolder& state, std::int64_t day) {
  return io::child_of(totals_folder(state), format_date(day) + ".json");
}

std::string retention_location(const StateFolder& state) {
  return io::child_of(totals_folder(state), "retention.json");
}

void save_day(const StateFolder& state, std::int64_t day, const DayTotals& totals) {
  Json json = start_stored_json(totals_format);
  Json& tables = json["tables"] = Json::array();
  for (const auto& [name, entry] : totals.tables) {
    tables.push_back({{"catalog_address", name.first},
                      {"table", name.second},
                      {"totals", to_json(entry.steps)},
                      {"receipt_ids", entry.receipt_ids},
                      {"last_repair_id", entry.last_repair_id}});
  }
  state.store->put(day_location(state, day), to_text(json) + "\n");
}

std::set<std::string_view> ids_in(const DayTotals& totals) {
  std::set<std::string_view> ids;
  for (const auto& [name, entry] : totals.tables)
    ids.insert(entry.receipt_ids.begin(), entry.receipt_ids.end());
  return ids;
}

void add_chosen(const DayTotals& day, const TableChoice& counts, StepTotals& sum) {
  for (const auto& [name, entry] : day.tables) {
    if (counts(name.first, name.second)) sum += entry.steps;
  }
}

}  // namespace

void DayTotals::add(const std::string& id, const Json& receipt) {
  const std::string catalog = optional_text_at(receipt, "catalog_address").value_or("");
  for (const Json& step : receipt.at("steps")) {
    StepTotals steps = totals_of_step(step);
    // A receipt without a user is from a release that did not record what left the quarantine.
    if (!receipt.contains("user")) steps.bytes_quarantined = 0;
    Entry& entry = tables[{catalog, text_at(step, "table")}];
    entry.steps += steps;
    if (!step.contains("changes")) entry.last_repair_id = std::max(entry.last_repair_id, id);
    if (entry.receipt_ids.empty() || entry.receipt_ids.back() != id) entry.receipt_ids.push_back(id);
  }
}

DayTotals read_day_totals(const StateFolder& state, std::int64_t day) {
  const std::string location = day_location(state, day);
  return in_file("daily totals", location, [&] {
    DayTotals totals;
    if (!state.store->stat(location)) return totals;
    const Json json = parse_stored_json(state.store->read(location, gib), totals_format);
    for (const Json& table : list_at(json, "tables")) {
      totals.tables[{text_at(table, "catalog_address"), text_at(table, "table")}] = {
          parse_step_totals(object_at(table, "totals")), texts_at(table, "receipt_ids"),
          text_at(table, "last_repair_id")};
    }
    return totals;
  });
}

void ReceiptTotals::count_new_receipts(Day& day, std::int64_t now_ms) {
  std::vector<std::string> unread;
  {
    const std::set<std::string_view> counted = ids_in(day.finished);
    std::ranges::copy_if(day.ids | std::views::reverse, std::back_inserter(unread),
                         [&](const std::string& id) { return !counted.contains(id); });
  }
  day.running = {};
  for (const std::string& id : unread) {
    check_cancelled();
    try {
      const Json receipt = read_receipt(state_, id);
      const bool has_ended =
          has_member(receipt, "finished_at") || now_ms - receipt_time_ms(id) > longest_run_ms;
      (has_ended ? day.finished : day.running).add(id, receipt);
      day.is_stored = day.is_stored && !has_ended;
    } catch (const Error& error) {
      // A receipt that is gone was pruned by a run whose totals must not be replaced by these.
      if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::unsupported) throw;
      unreadable_.push_back(error);
    }
  }
}

void ReceiptTotals::update(std::int64_t now_ms) {
  // Totals are stored before their receipts are deleted, so listing in this order misses neither.
  std::map<std::int64_t, std::vector<std::string>> ids;
  for (std::string& id : list_receipts(state_)) {
    if (is_receipt_id(id)) ids[divide_down(receipt_time_ms(id), day_ms)].push_back(std::move(id));
  }
  for (const io::ObjectInfo& file : state_.store->list(totals_folder(state_))) {
    if (const auto start = file.name.ends_with(".json")
                               ? parse_instant(file.name.substr(0, file.name.find('.')))
                               : std::nullopt)
      ids.try_emplace(divide_down(start->epoch_ms(), day_ms));
  }
  unreadable_.clear();
  for (auto& [number, listed] : ids) {
    if (!days_.contains(number)) days_.emplace(number, Day{.finished = read_day_totals(state_, number)});
    Day& day = days_.at(number);
    day.ids = std::move(listed);
    count_new_receipts(day, now_ms);
    if (day.is_stored || number >= divide_down(now_ms, day_ms)) continue;
    try {
      save_day(state_, number, day.finished);
      day.is_stored = true;
    } catch (const Error&) {
      check_cancelled();  // A reader need not be allowed to write.
    }
  }
}

std::optional<DayTotals> ReceiptTotals::part_of(const Day& day, std::int64_t since_ms,
                                                std::int64_t until_ms) const {
  const std::set<std::string_view> present(day.ids.begin(), day.ids.end());
  std::set<std::string_view> counted = ids_in(day.finished);
  if (!std::ranges::includes(present, counted)) return std::nullopt;
  counted.merge(ids_in(day.running));
  DayTotals part;
  for (const std::string_view id : counted) {
    if (receipt_time_ms(id) >= since_ms && receipt_time_ms(id) < until_ms)
      part.add(std::string(id), read_receipt(state_, id));
  }
  return part;
}

PeriodTotals ReceiptTotals::between(std::int64_t since_ms, std::int64_t until_ms,
                                    const TableChoice& counts) const {
  PeriodTotals totals;
  for (const auto& [number, day] : days_) {
    const std::int64_t start_ms = number * day_ms;
    if (start_ms + day_ms <= since_ms || start_ms >= until_ms) continue;
    if (start_ms < since_ms || start_ms + day_ms > until_ms) {
      if (const auto part = part_of(day, since_ms, until_ms)) {
        add_chosen(*part, counts, totals.steps);
        continue;
      }
      totals.has_whole_days = true;
    }
    add_chosen(day.finished, counts, totals.steps);
    add_chosen(day.running, counts, totals.steps);
  }
  // A table may have been renamed while its files waited, so the sums are by catalog.
  std::map<std::string, StepTotals> ever;
  for_each([&](const std::string& catalog, const std::string& table, const DayTotals::Entry& entry) {
    if (counts(catalog, table)) ever[catalog] += entry.steps;
  });
  for (const auto& [name, steps] : ever)
    totals.bytes_waiting += std::max<std::int64_t>(steps.bytes_quarantined - steps.bytes_left_quarantine, 0);
  return totals;
}

void ReceiptTotals::for_each(
    const std::function<void(const std::string&, const std::string&, const DayTotals::Entry&)>& visit) const {
  for (const auto& [number, day] : days_ | std::views::reverse) {
    for (const DayTotals* totals : {&day.running, &day.finished}) {
      for (const auto& [name, entry] : totals->tables) visit(name.first, name.second, entry);
    }
  }
}

void ReceiptTotals::prune(std::int64_t before_ms) {
  for (const auto& [number, day] : days_) {
    if ((number + 1) * day_ms > before_ms || !day.is_stored) continue;
    const std::set<std::string_view> counted = ids_in(day.finished);
    std::vector<std::string> locations;
    for (const std::string& id : day.ids) {
      if (counted.contains(id)) locations.push_back(receipt_location(state_, id));
    }
    for (const std::optional<Error>& failure : state_.store->remove_all(locations)) {
      if (failure) throw Error(*failure);
    }
  }
}

std::int64_t receipt_retention_ms(const StateFolder& state) {
  const std::string location = retention_location(state);
  return in_file("retention of receipts", location, [&] {
    if (!state.store->stat(location)) return default_retention_ms;
    return std::max(
        number_at(parse_stored_json(state.store->read(location, mib), retention_format), "keep_ms"), day_ms);
  });
}

void set_receipt_retention(const StateFolder& state, std::int64_t keep_ms) {
  Json json = start_stored_json(retention_format);
  json["keep_ms"] = keep_ms;
  const std::string location = retention_location(state);
  in_file("retention of receipts", location, [&] { state.store->put(location, to_text(json) + "\n"); });
}

void prune_receipts_daily(const Engine& engine) {
  if (engine.is_dry_run() || is_cancelled()) return;
  try {
    const StateFolder state = open_state_folder(engine);
    const std::string mark = io::child_of(totals_folder(state), ".pruned");
    const std::int64_t now_ms = current_time_ms();
    const auto last = state.store->stat(mark);
    if (last && divide_down(last->modified_ms, day_ms) == divide_down(now_ms, day_ms)) return;
    state.store->put(mark, "");
    ReceiptTotals totals(state);
    totals.update(now_ms);
    // The budget is worked out from the receipts of its period.
    totals.prune(now_ms - std::max(receipt_retention_ms(state),
                                   engine.policy().budget.value_or(policy::ByteBudget()).per_ms));
  } catch (const Error& error) {
    engine.events().trace(fmt::format("no receipt is pruned: {}", error.what()));
  }
}

}  // namespace icekeel::engine
