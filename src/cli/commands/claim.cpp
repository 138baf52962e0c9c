#include "cli/run_change.h"
#include "engine/changes/catalog_changes.h"

namespace icekeel::cli {
namespace {

Runner declare_claim(Flags& flags) {
  auto table = std::make_shared<std::string>();
  flags.argument("TABLE", *table, /*required=*/true, "db.table, or the path of a table's folder");
  return [table](Session& session) {
    report_change(session, engine::claim_ownership(session.engine(), *table, approver_of(session)));
  };
}

}  // namespace

Command claim_command() {
  return {"claim", "Declare that no other table format or catalog still uses a table's files",
          "  icekeel claim db.events -c prod --dry-run\n"
          "  icekeel claim db.events -c prod",
          declare_claim};
}

}  // namespace icekeel::cli
