#include "engine/receipts.h"

#include "cli/command.h"
#include "terminal/receipt_text.h"

namespace icekeel::cli {
namespace {

struct ReceiptsFlags {
  std::vector<std::string> tables;
  std::optional<std::int64_t> limit;
};

void run_receipts(const ReceiptsFlags& flags, Session& session) {
  constexpr std::int64_t default_limit = 20;
  const engine::FoundReceipts found =
      engine::find_receipts(session.engine(), flags.limit.value_or(default_limit), flags.tables);
  for (const Error& error : found.unreadable) session.report({.error = error});
  if (found.has_more) session.streams().hint("There may be older ones: raise --limit.");
  if (session.wants_json()) return session.finish_json({{"receipts", found.receipts}});
  terminal::Page page(session.streams().screen());
  for (const Json& receipt : found.receipts) {
    if (&receipt != &found.receipts.front()) page.line();
    terminal::render_receipt(page, receipt);
  }
  if (found.receipts.empty())
    page.line({fmt::format("No receipts in {}.", engine::state_location(session.engine()))});
  session.streams().print(page.take());
}

Runner declare_receipts(Flags& flags) {
  auto receipts = std::make_shared<ReceiptsFlags>();
  flags.arguments("TABLE", receipts->tables, "A table as the repair named it, or a glob. Default: all");
  flags.count("--limit", 1, receipts->limit, "How many of the newest runs to show. Default: 20");
  return [receipts](Session& session) { run_receipts(*receipts, session); };
}

}  // namespace

Command receipts_command() {
  return {"receipts", "Show what past repairs did",
          "  icekeel receipts\n"
          "  icekeel receipts 'sales.*' --state /var/lib/icekeel --limit 100 --json",
          declare_receipts};
}

}  // namespace icekeel::cli
