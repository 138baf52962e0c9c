#include "engine/receipts/find.h"

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "engine/receipts/store.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

/// The receipts of a day that its stored totals show to be of other tables, and that need not be read.
std::set<std::string> unwanted_ids(const StateFolder& state, std::int64_t day, const ReceiptQuery& query) {
  std::set<std::string> ids;
  if (query.tables.empty() && query.catalog.empty()) return ids;
  const DayTotals totals = read_day_totals(state, day);
  for (const auto& [name, entry] : totals.tables) ids.insert_range(entry.receipt_ids);
  for (const auto& [name, entry] : totals.tables) {
    if (!query.counts(name.first, name.second)) continue;
    for (const std::string& id : entry.receipt_ids) ids.erase(id);
  }
  return ids;
}

}  // namespace

bool ReceiptQuery::counts(const std::string& its_catalog, const std::string& table) const {
  if (!catalog.empty() && !its_catalog.empty() && its_catalog != catalog) return false;
  return tables.empty() || table::is_named_by(table, tables);
}

FoundReceipts find_receipts(const Engine& engine, const ReceiptQuery& query, std::int64_t limit) {
  const StopScope stop(engine.stop_token());
  const StateFolder state = open_state_folder(engine);
  FoundReceipts found;
  std::optional<std::int64_t> day;
  std::set<std::string> unwanted;
  for (const std::string& id : list_receipts(state)) {
    const std::int64_t started_ms = receipt_time_ms(id);
    if (started_ms < query.since_ms || started_ms >= query.until_ms) continue;
    found.has_more = std::ssize(found.receipts) == limit;
    if (found.has_more) break;
    try {
      if (const std::int64_t its_day = divide_down(started_ms, day_ms);
          std::exchange(day, its_day) != its_day)
        unwanted = unwanted_ids(state, its_day, query);
      if (unwanted.contains(id)) continue;
      Json receipt = read_receipt(state, id);
      const std::string catalog = optional_text_at(receipt, "catalog_address").value_or("");
      std::erase_if(receipt["steps"].get_ref<Json::array_t&>(),
                    [&](const Json& step) { return !query.counts(catalog, text_at(step, "table")); });
      if (!receipt["steps"].empty()) found.receipts.push_back(std::move(receipt));
    } catch (const Error& error) {
      check_cancelled();
      found.unreadable.push_back(error);
    }
  }
  return found;
}

Json find_receipt(const Engine& engine, const std::string& id) {
  const StateFolder state = open_state_folder(engine);
  if (state.store->stat(receipt_location(state, id))) return read_receipt(state, id);
  throw Error(ErrorKind::not_found, fmt::format("there is no receipt {} in {}", id, state.location),
              "Pass the --state of the run that made it. An old receipt may have been pruned.");
}

PeriodTotals total_receipts(const Engine& engine, const ReceiptQuery& query, std::vector<Error>& unreadable) {
  const StopScope stop(engine.stop_token());
  ReceiptTotals totals(open_state_folder(engine));
  totals.update(current_time_ms());
  unreadable.append_range(totals.unreadable());
  return totals.between(query.since_ms, query.until_ms, std::bind_front(&ReceiptQuery::counts, &query));
}

}  // namespace icekeel::engine
