#include "engine/receipts.h"

#include "base/cancellation.h"
#include "base/json/stored.h"
#include "base/text.h"
#include "maintain/receipt.h"

namespace icekeel::engine {
namespace {

void keep_chosen_steps(Json& receipt, std::span<const std::string> patterns) {
  if (patterns.empty()) return;
  std::erase_if(receipt["steps"].get_ref<Json::array_t&>(), [&](const Json& step) {
    const std::string table = text_at(step, "table");
    return std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return table == pattern || glob_matches(pattern, table) || table.starts_with(pattern + ".");
    });
  });
}

}  // namespace

FoundReceipts find_receipts(const Engine& engine, std::int64_t limit, std::span<const std::string> tables) {
  const StopScope stop(engine.stop_token());
  const auto [store, state] = open_state_folder(engine);
  FoundReceipts found;
  for (const std::string& location : maintain::list_receipts(*store, state)) {
    found.has_more = std::ssize(found.receipts) == limit;
    if (found.has_more) break;
    try {
      Json receipt = maintain::read_receipt(*store, location);
      keep_chosen_steps(receipt, tables);
      if (!receipt["steps"].empty()) found.receipts.push_back(std::move(receipt));
    } catch (const Error& error) {
      check_cancelled();
      found.unreadable.push_back(error);
    }
  }
  return found;
}

}  // namespace icekeel::engine
