#include <memory>

#include "base/text.h"
#include "catalog/describe.h"
#include "cli/command.h"
#include "engine/receipts/find.h"
#include "engine/receipts/store.h"
#include "terminal/receipt_text.h"

namespace icekeel::cli {
namespace {

struct ReceiptsFlags {
  std::vector<std::string> tables;
  std::optional<std::int64_t> limit;
  std::string since;
  std::string until;
  bool shows_totals = false;
  std::optional<std::int64_t> scans_per_day;
  std::optional<std::int64_t> keep_ms;
};

std::int64_t period_edge(std::string_view flag, const std::string& text, std::int64_t now_ms) {
  if (const auto instant = parse_instant(text)) return instant->epoch_ms();
  if (const auto age_ms = parse_age(text)) return now_ms - *age_ms;
  throw Error(ErrorKind::usage, fmt::format("{}: '{}' is not an age or an instant", flag, text),
              "Give one such as 7d or 2026-01-31.");
}

engine::ReceiptQuery receipt_query(const ReceiptsFlags& flags, const Session& session) {
  engine::ReceiptQuery query{.tables = flags.tables};
  const catalog::Access& access = session.access();
  if (!access.catalog.empty() || access.environment.contains("ICEKEEL_CATALOG"))
    query.catalog = catalog::catalog_address(access);
  if (!flags.since.empty()) query.since_ms = period_edge("--since", flags.since, session.now_ms());
  if (!flags.until.empty()) query.until_ms = period_edge("--until", flags.until, session.now_ms());
  if (query.since_ms >= query.until_ms)
    throw Error(ErrorKind::usage, "--since is not before --until",
                "An age counts back from now, as in --since 14d --until 7d.");
  return query;
}

void keep_receipts(std::int64_t keep_ms, Session& session) {
  if (keep_ms < day_ms)
    throw Error(ErrorKind::usage, "--keep: receipts are kept for at least a day", "Give an age such as 90d.");
  const engine::StateFolder state = engine::open_state_folder(session.engine());
  if (!session.is_dry_run()) engine::set_receipt_retention(state, keep_ms);
  if (session.wants_json()) return session.finish_json({{"keep_ms", keep_ms}});
  session.streams().print(
      fmt::format("{} {} receipts for {}, and their daily totals for good.\n", printable(state.location),
                  session.is_dry_run() ? "would keep" : "keeps", format_duration(keep_ms)));
}

void show_totals(const ReceiptsFlags& flags, Session& session) {
  std::vector<Error> unreadable;
  const engine::ReceiptQuery query = receipt_query(flags, session);
  Json totals = {{"since", flags.since.empty() ? Json() : instant_json(query.since_ms)},
                 {"until", flags.until.empty() ? Json() : instant_json(query.until_ms)}};
  totals.update(engine::savings_json(engine::total_receipts(session.engine(), query, unreadable),
                                     session.engine().prices(), flags.scans_per_day.value_or(1)));
  for (const Error& error : unreadable) session.report({.error = error});
  if (session.wants_json()) return session.finish_json({{"totals", std::move(totals)}});
  terminal::Page page(session.streams().screen());
  terminal::render_savings(page, totals);
  session.streams().print(page.take());
}

void show_receipt(const std::string& id, Session& session) {
  const Json receipt = engine::find_receipt(session.engine(), id);
  if (session.wants_json()) return session.finish_json({{"receipts", Json::array({receipt})}});
  terminal::Page page(session.streams().screen());
  terminal::render_whole_receipt(page, receipt);
  session.streams().print(page.take());
}

void run_receipts(const ReceiptsFlags& flags, Session& session) {
  if (flags.keep_ms) return keep_receipts(*flags.keep_ms, session);
  if (flags.shows_totals) return show_totals(flags, session);
  if (flags.tables.size() == 1 && engine::is_receipt_id(flags.tables.front()))
    return show_receipt(flags.tables.front(), session);
  constexpr std::int64_t default_limit = 20;
  const engine::FoundReceipts found = engine::find_receipts(session.engine(), receipt_query(flags, session),
                                                            flags.limit.value_or(default_limit));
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
  flags.arguments("TABLE", receipts->tables,
                  "A table as the run named it, a glob, or one receipt's id. Default: all");
  flags.count("--limit", 1, receipts->limit, "How many of the newest runs to show. Default: 20");
  flags.text("--since", "WHEN", receipts->since, "Only runs that started since this age or instant");
  flags.text("--until", "WHEN", receipts->until, "Only runs that started before this age or instant");
  flags.toggle("--totals", receipts->shows_totals, "Add up what the runs removed, freed and saved");
  flags.count("--scans-per-day", 0, receipts->scans_per_day,
              "With --totals: how often each table is scanned whole. Default: 1");
  flags.age("--keep", receipts->keep_ms,
            "Instead, set how long the state folder keeps receipts. At first it is 365d");
  return [receipts](Session& session) { run_receipts(*receipts, session); };
}

}  // namespace

Command receipts_command() {
  return {"receipts", "Show what was done, by whom, and what it saved",
          "  icekeel receipts\n"
          "  icekeel receipts 20260131T054114250Z-9f3a61c2\n"
          "  icekeel receipts -c prod --totals --since 30d\n"
          "  icekeel receipts 'sales.*' --state /var/lib/icekeel --limit 100 --json",
          declare_receipts};
}

}  // namespace icekeel::cli
