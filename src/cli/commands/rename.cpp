#include "cli/run_change.h"
#include "engine/changes/catalog_changes.h"

namespace icekeel::cli {
namespace {

struct RenameFlags {
  std::string table;
  std::string new_name;
};

Runner declare_rename(Flags& flags) {
  auto options = std::make_shared<RenameFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table");
  flags.argument("NEW_NAME", options->new_name, /*required=*/true,
                 "db.table, or a bare name to stay in the same namespace");
  return [options](Session& session) {
    report_change(session, engine::rename_table(session.engine(), options->table, options->new_name,
                                                approver_of(session)));
  };
}

}  // namespace

Command rename_command() {
  return {"rename", "Rename a table, or move it to another namespace",
          "  icekeel rename db.events db.events_old -c prod\n"
          "  icekeel rename staging.orders sales.orders",
          declare_rename};
}

}  // namespace icekeel::cli
