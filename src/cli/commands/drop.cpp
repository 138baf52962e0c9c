#include "cli/run_change.h"
#include "engine/changes/catalog_changes.h"

namespace icekeel::cli {
namespace {

Runner declare_drop(Flags& flags) {
  auto table = std::make_shared<std::string>();
  flags.argument("TABLE", *table, /*required=*/true, "db.table");
  return [table](Session& session) {
    report_change(session, engine::drop_table(session.engine(), *table, approver_of(session)));
  };
}

}  // namespace

Command drop_command() {
  return {"drop", "Remove a table from its catalog, keeping its files",
          "  icekeel drop db.events_old -c prod\n"
          "  icekeel drop db.events_old --yes --json",
          declare_drop};
}

}  // namespace icekeel::cli
