#include "cli/run_change.h"

#include "cli/confirm.h"

namespace icekeel::cli {
namespace {

Json change_json(const engine::ChangeSummary& change, std::string_view status) {
  Json json = {{"catalog", or_null(change.table.catalog)},
               {"table", change.table.text},
               {"action", change.action},
               {"status", status},
               {"changes", change.effects}};
  json.update(change.details);
  if (!change.undo.empty()) json["undo"] = change.undo;
  return json;
}

terminal::Page change_page(const terminal::Screen& screen, const engine::ChangeSummary& change,
                           const terminal::Span& verdict) {
  terminal::Page page(screen);
  page.line({{change.table.text, terminal::Tone::strong}, ": ", verdict});
  for (const std::string& effect : change.effects) page.line({effect}, 2);
  return page;
}

terminal::Span verdict_of(const engine::ChangeResult& result) {
  if (result.status == maintain::StepStatus::done)
    return {result.snapshot_id ? fmt::format("done, as snapshot {}", *result.snapshot_id) : "done",
            terminal::Tone::good};
  return result.status == maintain::StepStatus::skipped || result.summary.effects.empty()
             ? "nothing to change"
             : "a dry run; it would";
}

}  // namespace

engine::Approver approver_of(Session& session) {
  return [&session](const engine::ChangeSummary& change) {
    if (!change.is_destructive || session.is_confirmed()) {
      session.defer_interrupts();
      session.change_receipt().start(change);
      return true;
    }
    const auto preview = [&](const terminal::Screen& screen) {
      return change_page(screen, change, can_ask() ? "about to" : "it would").take();
    };
    if (!confirm(session, preview, change.table)) return false;
    session.change_receipt().start(change);
    return true;
  };
}

void report_change(Session& session, const engine::ChangeResult& result) {
  const engine::ChangeSummary& change = result.summary;
  const bool has_ended_well = exit_status(result.status) == ExitStatus::done;
  for (const Error& error : result.failures)
    session.report({change.table, error}, has_ended_well ? ExitStatus::failed : exit_status(result.status));
  const std::string receipt_id = session.change_receipt().finish(result);
  if (session.wants_json()) {
    Json json = change_json(change, to_string(result.status));
    if (!receipt_id.empty()) json["receipt_id"] = receipt_id;
    return session.finish_json(std::move(json));
  }
  const bool is_planned = result.status == maintain::StepStatus::planned;
  // A change that was refused has been shown already.
  if (!has_ended_well || (is_planned && !session.is_dry_run())) return;
  terminal::Page page = change_page(session.streams().screen(), change, verdict_of(result));
  if (!is_planned && !change.undo.empty()) page.line({{"To undo: ", terminal::Tone::faint}, change.undo});
  session.streams().print(page.take());
}

}  // namespace icekeel::cli
