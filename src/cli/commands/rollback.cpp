#include "repair/rollback.h"

#include "base/interrupt.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "table/history/carry_marks.h"

namespace icekeel {
namespace {

struct RollbackFlags {
  std::string table;
  std::string to;
  bool allows_non_ancestor = false;
  bool is_sink_stopped = false;
};

ExitStatus run_rollback(const RollbackFlags& options, Session& session) {
  if (options.to.empty()) {
    throw Error(
        ErrorKind::usage, "--to is required",
        "Name a snapshot id, a branch, a tag or an instant. `icekeel inspect TABLE history` lists them.");
  }
  const Table table = load_table_to_change(session, options.table);
  const Rollback rollback =
      plan_rollback(table, options.to, options.allows_non_ancestor, row_resources(session));
  for (const std::string& warning : rollback.warnings) session.access().events.warn(warning);

  const auto& [name, before, after] = rollback.change;
  const auto previous = table.metadata.id_text(table.metadata.current_snapshot_id);
  Intent intent{.table = table.name,
                .action = "rollback",
                .effects = describe(rollback.change),
                .details = {{"previous_snapshot_id", or_null(previous)},
                            {"target_snapshot_id", std::to_string(after->snapshot_id)},
                            {"commits_undone", rollback.commits_undone},
                            {"warnings", rollback.warnings}}};
  if (before == after) return report_done(session, intent);
  if (rollback.has_missed_rows && !options.is_sink_stopped) {
    throw Error(ErrorKind::usage,
                "that snapshot has rows under a partition spec that the sink's deletes do not reach, so each "
                "upsert would double one",
                "Stop the sink, roll back with --sink-stopped, and run `icekeel alter --rewrite` before it "
                "starts again.");
  }
  if (rollback.commits_undone > 0) {
    intent.effects.push_back(fmt::format("undo {}, which the table's retention keeps from now",
                                         counted(rollback.commits_undone, "commit")));
  }
  if (previous)
    intent.undo =
        command_line(session, {"rollback", table.name.text, "--to", *previous, "--allow-non-ancestor"});
  if (const auto status = stop_unless_confirmed(session, intent)) return *status;
  const InterruptGuard guard;
  CommitResult commit = change_ref(table, rollback.change, commit_context(session));
  if (commit.outcome != CommitOutcome::committed) return report_commit(session, intent, commit);
  for (const CommitResult& carry :
       carry_undone_marks(table.metadata, commit.table, commit_context(session))) {
    if (carry.outcome != CommitOutcome::committed) {
      throw Error(ErrorKind::io,
                  "main was rolled back, but an idle writer's mark was not carried along: " + carry.reason,
                  "Undo the rollback, and run it again: " + intent.undo);
    }
    intent.effects.push_back(
        fmt::format("carry an idle writer's mark forward, in snapshot {}", *carry.snapshot_id));
  }
  return report_commit(session, intent, commit);
}

Runner declare_rollback(Flags& flags) {
  auto options = std::make_shared<RollbackFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.text("--to", "REF", options->to, "The snapshot id, branch, tag or instant to go back to");
  flags.toggle("--allow-non-ancestor", options->allows_non_ancestor,
               "Allow a snapshot outside main's history");
  flags.toggle("--sink-stopped", options->is_sink_stopped,
               "Allow an upserted table to go back past a change of its partition spec");
  return [options](Session& session) { return run_rollback(*options, session); };
}

}  // namespace

Command rollback_command() {
  return {"rollback", "Make an earlier snapshot the table's current one",
          "  icekeel rollback db.events --to 3055729675574597004\n"
          "  icekeel rollback db.events --to 2026-01-31T05:00:00Z --yes\n"
          "  icekeel rollback db.events --to recovered --allow-non-ancestor",
          declare_rollback};
}

}  // namespace icekeel
