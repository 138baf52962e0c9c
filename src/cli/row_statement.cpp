#include "cli/row_statement.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "cli/changing.h"
#include "cli/erasing.h"
#include "cli/ingesting.h"
#include "cli/row_output.h"
#include "edit/rows/statement.h"
#include "edit/rows/table_share.h"

namespace icekeel {
namespace {

std::string describe_method(const PlannedStatement& planned, bool is_update) {
  const std::vector<FileTarget>& files = planned.targets().files();
  std::int64_t dropped = 0;
  std::int64_t rewritten_bytes = 0;
  for (const FileTarget& target : files) {
    const bool is_dropped = target.is_whole && !is_update;
    dropped += is_dropped ? 1 : 0;
    rewritten_bytes += is_dropped ? 0 : target.task.data.file.size_bytes;
  }
  std::string drop = "drop " + counted(dropped, "whole data file");
  if (dropped == std::ssize(files)) return drop;
  if (planned.mode() == WriteMode::merge_on_read) {
    return fmt::format("write deletes for {} (merge-on-read)", counted(std::ssize(files), "data file"));
  }
  return fmt::format("{}rewrite {} of {} (copy-on-write)", dropped > 0 ? drop + ", and " : "",
                     counted(std::ssize(files) - dropped, "data file"), format_bytes(rewritten_bytes));
}

Intent describe_statement(const PlannedStatement& planned, bool is_update) {
  const Targets& targets = planned.targets();
  Intent change{.table = targets.table().name,
                .action = is_update ? "update" : "delete",
                .details = {{"branch", targets.branch()},
                            {"mode", to_string(planned.mode())},
                            {"rows", targets.rows()},
                            {"is_whole_table", false},
                            {"data_files_matched", targets.files().size()}}};
  if (targets.files().empty()) return change;
  const TableShare share = share_of_table(targets);
  change.details["is_whole_table"] = share.is_whole();
  const std::string place =
      targets.branch() == main_branch ? "" : fmt::format(", on the branch '{}'", targets.branch());
  change.effects = {fmt::format("{} {}{}", change.action, describe(share), place),
                    describe_method(planned, is_update)};
  return change;
}

void check_branch(const TableMetadata& metadata, const std::string& branch) {
  if (branch == main_branch || metadata.refs.contains(branch)) return;
  std::vector<std::string> names;
  for (const auto& [name, ref] : metadata.refs) names.push_back(name);
  throw Error(ErrorKind::usage, fmt::format("--branch: the table has no branch '{}'", branch),
              std::string(trim(did_you_mean(branch, names) + " `icekeel ref` makes one.")));
}

}  // namespace

void StatementFlags::declare(Flags& flags) {
  flags.argument("TABLE", table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.text("--where", "CONDITION", where,
             "The rows for which this SQL condition is true. Required: 'true' means all");
  flags.text("--branch", "NAME", branch, "Change this branch instead of main");
  flags.text("--mode", "MODE", mode,
             "copy-on-write or merge-on-read. Default: as the table's properties say");
}

ExitStatus run_statement(const StatementFlags& flags, std::optional<std::string> set, Session& session) {
  if (trim(flags.where).empty()) {
    throw Error(ErrorKind::usage, "--where is required", "To change every row, say --where true.");
  }
  const bool is_update = set.has_value();
  Statement statement{flags.where, std::move(set)};
  statement.erases = flags.erases;
  if (!flags.branch.empty()) statement.options.branch = flags.branch;
  if (!flags.mode.empty())
    statement.options.mode = with_context("--mode", [&] { return parse_write_mode(flags.mode); });
  if (flags.erases && statement.options.mode == WriteMode::merge_on_read)
    throw Error(ErrorKind::usage, "--erase rewrites files, and merge-on-read leaves them",
                "Leave out --mode.");
  const Table table = load_table_to_change(session, flags.table);
  check_branch(table.metadata, statement.options.branch);

  PlannedStatement planned(table, statement, row_resources(session));
  Intent change = describe_statement(planned, is_update);
  if (const auto status = change.effects.empty() ? stop_if_dry_run(session, change)
                                                 : stop_unless_confirmed(session, change)) {
    return *status;
  }
  const InterruptGuard guard;
  const RowChangeResult result = planned.commit(commit_context(session));
  if (!flags.erases || result.commit.outcome != CommitOutcome::committed)
    return report_row_change(session, change, result);

  Json& remnants = change.details["still_held_by"];
  try {
    remnants = remnants_json(session, result.commit.table, flags.where);
  } catch (Error& error) {
    error.add_context("the rows are deleted, but the search for what still holds them failed");
    session.report({table.name, error});
  }
  const ExitStatus status = report_row_change(session, change, result);
  if (remnants.is_null()) return ExitStatus::failed;
  if (!session.wants_json()) session.streams().print(remnants_text(session.streams().screen(), remnants));
  return status;
}

}  // namespace icekeel
