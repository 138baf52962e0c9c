#include "engine/changes/revert.h"

#include <memory>

#include "cli/run_change.h"

namespace icekeel::cli {
namespace {

Runner declare_revert(Flags& flags) {
  auto request = std::make_shared<engine::RevertRequest>();
  flags.argument("TABLE", request->table, /*required=*/true, "db.table, or the path of a table's folder");
  flags.argument("SNAPSHOT", request->snapshot, /*required=*/true,
                 "The commit to undo, by its snapshot id or a ref");
  flags.list(
      "--on", "KEYS", request->keys,
      "Columns that identify a row, so that none is restored under a key that was written again since");
  flags.text("--branch", "NAME", request->branch, "Undo it on this branch, instead of main");
  return [request](Session& session) {
    report_change(session, engine::revert_commit(session.engine(), *request, approver_of(session)));
  };
}

}  // namespace

Command revert_command() {
  return {"revert", "Undo one commit, and keep the later ones",
          "  icekeel revert db.events 3055729675574597004\n"
          "  icekeel revert db.orders main --on id --dry-run",
          declare_revert};
}

}  // namespace icekeel::cli
