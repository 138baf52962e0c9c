#include <algorithm>

#include "base/text.h"
#include "cli/repairing.h"
#include "health/stored_json.h"
#include "repair/receipt.h"
#include "terminal/receipt_text.h"

namespace icekeel {
namespace {

struct ReceiptsFlags {
  std::vector<std::string> tables;
  std::optional<std::int64_t> limit;
};

/// By the names in the receipts, so that it needs no catalog and finds tables that are gone.
void keep_chosen_steps(Json& receipt, const std::vector<std::string>& patterns) {
  if (patterns.empty()) return;
  std::erase_if(receipt["steps"].get_ref<Json::array_t&>(), [&](const Json& step) {
    const std::string table = text_at(step, "table");
    return std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return table == pattern || glob_matches(pattern, table) || table.starts_with(pattern + ".");
    });
  });
}

ExitStatus run_receipts(const ReceiptsFlags& flags, Session& session) {
  constexpr std::int64_t default_limit = 20;
  const std::string state = state_location(session);
  const auto store = typed_location_store(session.access(), state);
  Json receipts = Json::array();
  for (const std::string& location : list_receipts(*store, state)) {
    if (std::ssize(receipts) == flags.limit.value_or(default_limit)) {
      session.streams().hint("There may be older ones: raise --limit.");
      break;
    }
    try {
      Json receipt = read_receipt(*store, location);
      keep_chosen_steps(receipt, flags.tables);
      if (!receipt["steps"].empty()) receipts.push_back(std::move(receipt));
    } catch (const Error& error) {
      session.report({.error = error});
    }
  }
  if (session.wants_json()) {
    session.finish_json({{"receipts", std::move(receipts)}});
  } else {
    Page page(session.streams().screen());
    for (const Json& receipt : receipts) {
      if (&receipt != &receipts.front()) page.line();
      render_receipt(page, receipt);
    }
    if (receipts.empty()) page.line({fmt::format("No receipts in {}.", state)});
    session.streams().print(page.take());
  }
  return session.has_failures() ? ExitStatus::failed : ExitStatus::done;
}

Runner declare_receipts(Flags& flags) {
  auto receipts = std::make_shared<ReceiptsFlags>();
  flags.arguments("TABLE", receipts->tables, "A table as the repair named it, or a glob. Default: all");
  flags.count("--limit", 1, receipts->limit, "How many of the newest runs to show. Default: 20");
  return [receipts](Session& session) { return run_receipts(*receipts, session); };
}

}  // namespace

Command receipts_command() {
  return {"receipts", "Show what past repairs did",
          "  icekeel receipts\n"
          "  icekeel receipts 'sales.*' --state /var/lib/icekeel --limit 100 --json",
          declare_receipts};
}

}  // namespace icekeel
