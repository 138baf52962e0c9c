#include "engine/pending_orphan_scans.h"

#include <ranges>

#include "base/json/json.h"
#include "engine/receipts/store.h"
#include "maintain/step.h"

namespace icekeel::engine {

bool PendingOrphanScans::contains(const table::Table& table) {
  std::call_once(is_read_, [&] {
    try {
      read_receipts();
    } catch (const Error& error) {
      engine_.events().trace(fmt::format("earlier receipts are not consulted: {}", error.what()));
    }
  });
  return table.metadata.uuid && table_uuids_.contains(*table.metadata.uuid);
}

void PendingOrphanScans::read_receipts() {
  constexpr int max_repairs = 20;
  constexpr int max_receipts = 100;
  const StateFolder state = open_state_folder(engine_);
  std::set<std::string> seen;
  int repairs = 0;
  for (const std::string& id : list_receipts(state) | std::views::take(max_receipts)) {
    const Json receipt = read_receipt(state, id);
    if (receipt.contains("plan_id") && ++repairs > max_repairs) break;
    for (const Json& step : receipt.at("steps")) {
      const Json uuid = step.value("table_uuid", Json());
      if (step.at("action") != to_string(policy::Action::orphans) || !uuid.is_string()) continue;
      if (seen.insert(uuid.get<std::string>()).second &&
          step.at("status") != to_string(maintain::StepStatus::done))
        table_uuids_.insert(uuid.get<std::string>());
    }
  }
}

}  // namespace icekeel::engine
