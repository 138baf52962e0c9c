#include "server/history.h"

#include <ranges>

#include "health/stored_json.h"
#include "repair/receipt.h"
#include "terminal/receipt_text.h"

namespace icekeel {

std::int64_t Spending::bytes_since(const Store& store, const std::string& state, std::int64_t since_ms) {
  const auto read = [&](const std::string& location) {
    const Json receipt = read_receipt(store, location);
    Spent spent{parse_instant(text_at(receipt, "started_at")).value_or(Instant()).epoch_ms()};
    // The forecast, since a run that failed or was killed has spent bytes that it does not report.
    for (const Json& step : receipt.at("steps"))
      spent.bytes +=
          receipt.at("command") == "serve" ? number_at(object_at(step, "forecast"), "bytes_read") : 0;
    return spent;
  };
  std::map<std::string, Spent> recent;
  std::int64_t bytes = 0;
  for (const std::string& location : list_receipts(store, state)) {
    const Spent spent = recent[location] =
        receipts_.contains(location) ? receipts_.at(location) : read(location);
    if (spent.started_ms < since_ms) break;
    bytes += spent.bytes;
  }
  receipts_ = std::move(recent);
  return bytes;
}

std::string recent_receipts(const Store& store, const std::string& state, bool as_json) {
  constexpr int most_receipts = 100;
  Json receipts = Json::array();
  Page page{Screen()};
  for (const std::string& location : list_receipts(store, state) | std::views::take(most_receipts)) {
    try {
      receipts.push_back(read_receipt(store, location));
      render_receipt(page, receipts.back());
    } catch (const Error& error) {
      page.line({error.what()});
    }
    page.line();
  }
  if (receipts.empty()) page.line({"No receipts yet."});
  return as_json ? to_text({{"schema_version", 1}, {"receipts", std::move(receipts)}}) : page.take();
}

}  // namespace icekeel
