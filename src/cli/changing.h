#pragma once

// What the commands that change a table share: finding it, asking first, and saying how it ended.

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "cli/command.h"
#include "table/write/commit.h"

namespace icekeel {

/// The one table that `argument` names, checked to be writable. A namespace or a glob is refused.
Table load_table_to_change(Session& session, const std::string& argument);

/// The same for a command that changes a table's name, which need not be readable. A path is refused.
TableSource find_catalog_table(Session& session, const std::string& argument);

CommitContext commit_context(const Session& session);

/// Whether there is a person to ask.
bool can_ask();
/// Shows `preamble` and asks, on standard error, which leaves standard output to the result.
bool ask_to_go_ahead(Session& session, const std::string& preamble);
/// Why nothing changed, for a run without --yes that was not told to go ahead.
Error unconfirmed_error();

/// What a command is about to do, or has done.
struct Intent {
  TableName table;
  /// The command's name.
  std::string action;
  /// Each an order, such as "delete 12 rows", so that it reads well before and after.
  std::vector<std::string> effects;
  /// More members for the JSON document.
  Json details = Json::object();
  /// The command that would undo it, if there is one.
  std::string undo;
};

/// For a command that does not ask. With --dry-run, shows the change and returns the status to exit with.
std::optional<ExitStatus> stop_if_dry_run(Session& session, const Intent& change);

/// The same, and then, unless --yes was given, shows the change and asks. Nothing means go ahead.
std::optional<ExitStatus> stop_unless_confirmed(Session& session, const Intent& change);

// Each of these prints the command's whole result, as text or JSON.

/// For a change that is no commit. One without effects is reported as skipped.
ExitStatus report_done(Session& session, const Intent& change);
ExitStatus report_commit(Session& session, const Intent& change, const CommitResult& result);

/// A command line for this run's catalog, quoted for a shell.
std::string command_line(const Session& session, std::vector<std::string> words);

}  // namespace icekeel
