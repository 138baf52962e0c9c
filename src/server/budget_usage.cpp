#include "server/budget_usage.h"

#include "base/json/stored.h"
#include "engine/receipts/store.h"

namespace icekeel::server {

std::int64_t BudgetUsage::bytes_since(const engine::StateFolder& state, std::int64_t since_ms) {
  const auto read = [&](const std::string& id) {
    const Json receipt = engine::read_receipt(state, id);
    Spent spent{parse_instant(text_at(receipt, "started_at")).value_or(Instant()).epoch_ms()};
    spent.is_final = has_member(receipt, "finished_at");
    if (!receipt.contains("plan_id")) return spent;
    for (const Json& step : receipt.at("steps")) {
      // A step that is still running, or was killed, may have read all that was forecast.
      const Json& figures = object_at(step, has_member(step, "actual") ? "actual" : "forecast");
      // Row retention is never put off for want of budget, so it does not count against it.
      if (receipt.at("command") == "serve" && step.at("action") != "expire-rows")
        spent.bytes += number_at(figures, "bytes_read");
    }
    return spent;
  };
  std::map<std::string, Spent> recent;
  std::int64_t bytes = 0;
  for (const std::string& id : engine::list_receipts(state)) {
    try {
      const Spent spent = receipts_.contains(id) ? receipts_.at(id) : read(id);
      if (spent.is_final) recent[id] = spent;
      if (spent.started_ms < since_ms) break;
      bytes += spent.bytes;
    } catch (const Error& error) {
      // icekeel writes receipts atomically, so a damaged one is not ours, and is not counted.
      if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::not_found) throw;
    }
  }
  receipts_ = std::move(recent);
  return bytes;
}

}  // namespace icekeel::server
