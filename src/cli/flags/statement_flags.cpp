#include "cli/flags/statement_flags.h"

#include "base/text.h"
#include "cli/run_change.h"
#include "engine/changes/statement.h"
#include "terminal/erasure_text.h"

namespace icekeel::cli {

void StatementFlags::declare(Flags& flags) {
  flags.argument("TABLE", table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.text("--where", "CONDITION", where,
             "The rows for which this SQL condition is true. Required: 'true' means all");
  flags.text("--branch", "NAME", branch, "Change this branch instead of main");
  flags.text("--mode", "MODE", mode,
             "copy-on-write or merge-on-read. Default: as the table's properties say");
}

void run_statement_command(const StatementFlags& flags, std::optional<std::string> set, Session& session) {
  if (trim(flags.where).empty()) {
    throw Error(ErrorKind::usage, "--where is required", "To change every row, say --where true.");
  }
  edit::Statement statement{flags.where, std::move(set)};
  statement.erases = flags.erases;
  if (!flags.branch.empty()) statement.options.branch = flags.branch;
  if (!flags.mode.empty())
    statement.options.mode = with_context("--mode", [&] { return edit::parse_write_mode(flags.mode); });
  if (flags.erases && statement.options.mode == edit::WriteMode::merge_on_read)
    throw Error(ErrorKind::usage, "--erase rewrites files, and merge-on-read leaves them",
                "Leave out --mode.");
  const engine::StatementResult result =
      engine::run_statement(session.engine(), flags.table, statement, approver_of(session));
  report_change(session, result.change);
  if (!result.erasure || session.wants_json()) return;
  terminal::Page page(session.streams().screen());
  terminal::render_erasure(page, *result.erasure);
  session.streams().print(page.take());
}

}  // namespace icekeel::cli
