#include "cli/run_change.h"
#include "engine/changes/catalog_changes.h"

namespace icekeel::cli {
namespace {

Runner declare_register(Flags& flags) {
  auto options = std::make_shared<engine::RegisterRequest>();
  flags.argument("TABLE", options->table, /*required=*/true, "The name to register: db.table");
  flags.argument("METADATA", options->metadata_location, /*required=*/true,
                 "The path or URI of the table's metadata file");
  flags.toggle("--replace", options->replaces, "If the name exists, point it at this metadata file instead");
  return [options](Session& session) {
    report_change(session, engine::register_table(session.engine(), *options, approver_of(session)));
  };
}

}  // namespace

Command register_command() {
  return {"register", "Register an existing table in a catalog",
          "  icekeel register db.events /data/events/metadata/00012-5f1c.metadata.json -c prod\n"
          "  icekeel register db.events /data/events/metadata/00011-9a0e.metadata.json --replace",
          declare_register};
}

}  // namespace icekeel::cli
