#include "cli/changing.h"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/text.h"
#include "table/select.h"

namespace icekeel {
namespace {

Json change_json(const Intent& change, std::string_view status) {
  Json json = {{"catalog", or_null(change.table.catalog)},
               {"table", change.table.text},
               {"action", change.action},
               {"status", status},
               {"changes", change.effects}};
  json.update(change.details);
  if (!change.undo.empty()) json["undo"] = change.undo;
  return json;
}

Page change_page(const Screen& screen, const Intent& change, const Span& verdict) {
  Page page(screen);
  page.line({{change.table.text, Tone::strong}, ": ", verdict});
  for (const std::string& effect : change.effects) page.line({effect}, 2);
  return page;
}

void show_planned(Session& session, const Intent& change, std::string_view verdict) {
  if (session.wants_json()) return session.finish_json(change_json(change, "planned"));
  session.streams().print(change_page(session.streams().screen(), change, verdict).take());
}

ExitStatus report_success(Session& session, const Intent& change, bool has_changed,
                          const std::string& remark) {
  if (session.wants_json()) {
    session.finish_json(change_json(change, has_changed ? "done" : "skipped"));
    return ExitStatus::done;
  }
  Page page = change_page(session.streams().screen(), change,
                          has_changed ? Span("done" + remark, Tone::good) : Span("nothing to change"));
  if (!change.undo.empty()) page.line({{"To undo: ", Tone::faint}, change.undo});
  session.streams().print(page.take());
  return ExitStatus::done;
}

Error failure_of(const Session& session, const Intent& change, const CommitResult& result) {
  if (result.outcome == CommitOutcome::rejected)
    return {ErrorKind::io, "not committed: " + result.reason,
            "Nothing changed. It is safe to run this again."};
  const std::string look = command_line(
      session, {"inspect", change.table.text, result.snapshot_id ? "snapshots" : "metadata-log"});
  return {ErrorKind::io, "the commit may or may not have been made: " + result.reason,
          fmt::format("No file was deleted. Before running this again, look for {} with: {}",
                      result.snapshot_id ? fmt::format("snapshot {}", *result.snapshot_id) : "it", look)};
}

}  // namespace

Table load_table_to_change(Session& session, const std::string& argument) {
  Table table = load_table(select_named_table(session.access(), argument), session.access());
  check_writable(table);
  return table;
}

TableSource find_catalog_table(Session& session, const std::string& argument) {
  TableSource source = select_named_table(session.access(), argument);
  if (source.catalog) return source;
  throw Error(ErrorKind::usage,
              fmt::format("{} is a path, and this command changes a name in a catalog", argument),
              "Name the table as db.table, with --catalog.");
}

CommitContext commit_context(const Session& session) {
  return {.events = session.access().events, .workers = &session.resources().workers};
}

bool can_ask() {
  return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0;
}

bool ask_to_go_ahead(Session& session, const std::string& preamble) {
  session.streams().print("");  // Clears any progress bar.
  session.streams().flush();
  std::fputs((preamble + "Go ahead? [y/N] ").c_str(), stderr);
  std::array<char, 64> line{};
  if (std::fgets(line.data(), line.size(), stdin) == nullptr) return false;
  const std::string answer = lowercase(trim(line.data()));
  return answer == "y" || answer == "yes";
}

Error unconfirmed_error() {
  if (can_ask()) return {ErrorKind::usage, "not confirmed, so nothing changed"};
  return {ErrorKind::usage, "nothing changed: there is no terminal to ask on",
          "Pass --yes to go ahead, or --dry-run only to look."};
}

std::optional<ExitStatus> stop_if_dry_run(Session& session, const Intent& change) {
  if (!session.is_dry_run()) return std::nullopt;
  show_planned(session, change, change.effects.empty() ? "nothing to change" : "a dry run; it would");
  return ExitStatus::done;
}

std::optional<ExitStatus> stop_unless_confirmed(Session& session, const Intent& change) {
  if (const auto status = stop_if_dry_run(session, change)) return status;
  if (session.is_confirmed()) return std::nullopt;
  if (can_ask() && ask_to_go_ahead(session, change_page({}, change, "about to").take())) return std::nullopt;
  if (!can_ask() && !session.wants_json()) show_planned(session, change, "it would");
  session.report({change.table, unconfirmed_error()});
  if (session.wants_json()) show_planned(session, change, {});
  return can_ask() ? ExitStatus::failed : ExitStatus::wrong_usage;
}

ExitStatus report_done(Session& session, const Intent& change) {
  return report_success(session, change, !change.effects.empty(), "");
}

ExitStatus report_commit(Session& session, const Intent& change, const CommitResult& result) {
  Intent ended = change;
  ended.details["snapshot_id"] = or_null(result.table.metadata.id_text(result.snapshot_id));
  ended.details["metadata_location"] = result.table.metadata_location;
  ended.details["attempts"] = result.attempts;
  if (result.outcome == CommitOutcome::committed) {
    return report_success(session, ended, result.attempts > 0,
                          result.snapshot_id ? fmt::format(", as snapshot {}", *result.snapshot_id) : "");
  }
  const bool is_rejected = result.outcome == CommitOutcome::rejected;
  ended.undo.clear();
  session.report({change.table, failure_of(session, change, result)});
  if (session.wants_json()) session.finish_json(change_json(ended, is_rejected ? "conflict" : "unknown"));
  return is_rejected ? ExitStatus::lost_to_another_writer : ExitStatus::outcome_unknown;
}

std::string command_line(const Session& session, std::vector<std::string> words) {
  words.append_range(session.invocation().catalog);
  words.append_range(session.invocation().access);
  for (std::string& word : words) word = shell_quote(word);
  return "icekeel " + join(words, " ");
}

}  // namespace icekeel
