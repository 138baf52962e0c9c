#include "engine/changes/statement.h"

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/rows/table_share.h"

namespace icekeel::engine {
namespace {

std::string describe_method(const edit::PlannedStatement& planned, bool is_update) {
  const std::vector<edit::FileTarget>& files = planned.targets().files();
  std::int64_t dropped = 0;
  std::int64_t rewritten_bytes = 0;
  for (const edit::FileTarget& target : files) {
    const bool is_dropped = target.is_whole && !is_update;
    dropped += is_dropped ? 1 : 0;
    rewritten_bytes += is_dropped ? 0 : target.task.data.file.size_bytes;
  }
  std::string drop = "drop " + counted(dropped, "whole data file");
  if (dropped == std::ssize(files)) return drop;
  if (planned.mode() == edit::WriteMode::merge_on_read) {
    return fmt::format("write deletes for {} (merge-on-read)", counted(std::ssize(files), "data file"));
  }
  return fmt::format("{}rewrite {} of {} (copy-on-write)", dropped > 0 ? drop + ", and " : "",
                     counted(std::ssize(files) - dropped, "data file"), format_bytes(rewritten_bytes));
}

ChangeSummary describe_statement(const edit::PlannedStatement& planned, bool is_update) {
  const edit::Targets& targets = planned.targets();
  ChangeSummary change{.table = targets.table().name,
                       .action = is_update ? "update" : "delete",
                       .details = {{"branch", targets.branch()},
                                   {"mode", to_string(planned.mode())},
                                   {"rows", targets.rows()},
                                   {"is_whole_table", false},
                                   {"data_files_matched", targets.files().size()}}};
  if (targets.files().empty()) return change;
  const edit::TableShare share = edit::share_of_table(targets);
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

StatementResult run_statement(const Engine& engine, const std::string& argument,
                              const edit::Statement& statement, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table = load_table_to_change(engine, argument);
  check_branch(table.metadata, statement.options.branch);
  edit::PlannedStatement planned(table, statement, engine.resources());
  ChangeSummary summary = describe_statement(planned, /*is_update=*/statement.set.has_value());
  summary.is_destructive = !summary.effects.empty();
  if (!may_proceed(engine, summary, approve)) return {{summary}};

  const edit::RowChangeResult rows = planned.commit();
  StatementResult result{committed_rows(engine, summary, rows)};
  if (!statement.erases || rows.commit.outcome != table::CommitOutcome::committed) return result;
  Json& still_held_by = result.change.summary.details["still_held_by"];
  try {
    result.erasure = verify::report_erasure(table::reload(rows.commit.table), statement.where,
                                            engine.invocation(), engine.resources());
    // The cache holds the bounds and partition values of files, which may reveal the erased rows.
    io::remove_table_cache(engine.cache(), table.metadata.uuid.value_or(""));
    still_held_by = to_json(*result.erasure);
  } catch (Error& error) {
    error.add_context("the rows are deleted, but the search for what still holds them failed");
    result.change.failures.push_back(error);
  }
  return result;
}

}  // namespace icekeel::engine
