#include "cli/run_change.h"
#include "engine/changes/refs.h"

namespace icekeel::cli {
namespace {

void run_rollback(const engine::RollbackRequest& options, Session& session) {
  if (options.to.empty()) {
    throw Error(
        ErrorKind::usage, "--to is required",
        "Name a snapshot id, a branch, a tag or an instant. `icekeel inspect TABLE history` lists them.");
  }
  report_change(session, engine::roll_back(session.engine(), options, approver_of(session)));
}

Runner declare_rollback(Flags& flags) {
  auto options = std::make_shared<engine::RollbackRequest>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.text("--to", "REF", options->to, "The snapshot id, branch, tag or instant to go back to");
  flags.toggle("--allow-non-ancestor", options->allows_non_ancestor,
               "Allow a snapshot outside main's history");
  flags.toggle("--sink-stopped", options->is_sink_stopped,
               "Allow an upserted table to go back past a change of its partition spec");
  return [options](Session& session) { run_rollback(*options, session); };
}

}  // namespace

Command rollback_command() {
  return {"rollback", "Make an earlier snapshot the table's current one",
          "  icekeel rollback db.events --to 3055729675574597004\n"
          "  icekeel rollback db.events --to 2026-01-31T05:00:00Z --yes\n"
          "  icekeel rollback db.events --to recovered --allow-non-ancestor",
          declare_rollback};
}

}  // namespace icekeel::cli
