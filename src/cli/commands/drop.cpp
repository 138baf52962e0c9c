#include "base/interrupt.h"
#include "cli/changing.h"
#include "table/ownership/registration.h"

namespace icekeel {
namespace {

Intent describe_drop(const Session& session, const TableName& name, const std::string& location) {
  return {.table = name,
          .action = "drop",
          .effects = {fmt::format("drop it from catalog '{}', and keep every file", *name.catalog)},
          .details = {{"metadata_location", location}},
          .undo = command_line(session, {"register", name.text, location})};
}

ExitStatus run_drop(const std::string& table, Session& session) {
  const TableSource source = find_catalog_table(session, table);
  const Catalog& catalog = *source.catalog;
  catalog.check_can(NameChange::drop);
  const Intent planned = describe_drop(session, source.name, catalog.metadata_location(source.name.id));
  if (const auto status = stop_unless_confirmed(session, planned)) return *status;
  const InterruptGuard guard;
  // A writer may have committed while the question was open.
  const std::string location = drop_with_claim(source.catalog, source.name.id, session.access().events);
  return report_done(session, describe_drop(session, source.name, location));
}

Runner declare_drop(Flags& flags) {
  auto table = std::make_shared<std::string>();
  flags.argument("TABLE", *table, /*required=*/true, "db.table");
  return [table](Session& session) { return run_drop(*table, session); };
}

}  // namespace

Command drop_command() {
  return {"drop", "Take a table out of its catalog, keeping its files",
          "  icekeel drop db.events_old -c prod\n"
          "  icekeel drop db.events_old --yes --json",
          declare_drop};
}

}  // namespace icekeel
