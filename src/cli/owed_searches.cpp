#include "cli/owed_searches.h"

#include <ranges>

#include "cli/repairing.h"
#include "repair/receipt.h"

namespace icekeel {

bool OwedSearches::include(const Table& table) {
  std::call_once(is_read_, [&] {
    try {
      read_receipts();
    } catch (const Error& error) {
      session_.access().events.trace(fmt::format("earlier receipts are not consulted: {}", error.what()));
    }
  });
  return table.metadata.uuid && table_uuids_.contains(*table.metadata.uuid);
}

void OwedSearches::read_receipts() {
  constexpr int most_receipts = 20;
  const std::string state = state_location(session_);
  const auto store = typed_location_store(session_.access(), state);
  std::set<std::string> seen;
  for (const std::string& location : list_receipts(*store, state) | std::views::take(most_receipts)) {
    const Json receipt = read_receipt(*store, location);
    for (const Json& step : receipt.at("steps")) {
      const Json uuid = step.value("table_uuid", Json());
      if (step.at("action") != to_string(Action::orphans) || !uuid.is_string()) continue;
      if (seen.insert(uuid.get<std::string>()).second && step.at("status") != to_string(StepStatus::done))
        table_uuids_.insert(uuid.get<std::string>());
    }
  }
}

}  // namespace icekeel
