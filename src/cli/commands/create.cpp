#include "base/interrupt.h"
#include "cli/defining.h"

namespace icekeel {
namespace {

struct CreateFlags {
  std::string table;
  DefinitionFlags definition;
};

ExitStatus run_create(const CreateFlags& options, Session& session) {
  if (options.definition.schema.empty())
    throw Error(ErrorKind::usage, "--schema is required",
                "For example: --schema \"id bigint, ts timestamp\"");
  const TableId id = parse_table_id(options.table);
  const TableDefinition definition = options.definition.definition();
  NewTable planned = define_table(id, definition);
  const auto new_database = missing_catalog_database(session.access());
  if (session.is_dry_run()) {
    TableName name{.id = id, .text = options.table};
    if (!new_database) {
      const auto catalog = open_or_create_catalog(session.access());
      name.catalog = catalog->name();
      planned.location = catalog->place_table(id, definition.location, Vacancy::required);
    }
    return *stop_if_dry_run(session, describe_creation(name, planned, new_database));
  }
  const InterruptGuard guard;
  const Table table =
      create_table(open_or_create_catalog(session.access()), id, definition, commit_context(session));
  planned.location = table.metadata.location;
  Intent change = describe_creation(table.name, planned, new_database);
  change.details["metadata_location"] = table.metadata_location;
  return report_done(session, change);
}

Runner declare_create(Flags& flags) {
  auto options = std::make_shared<CreateFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table; the namespace is made if need be");
  options->definition.declare(flags, "Required: the columns, as in Spark's CREATE TABLE");
  return [options](Session& session) { return run_create(*options, session); };
}

}  // namespace

Command create_command() {
  return {"create", "Create an empty table",
          "  icekeel create db.events -c ./warehouse --schema \"id bigint not null, ts timestamp\" \\\n"
          "      --partition-by \"days(ts), bucket(16, id)\" --sort-by \"ts desc\"\n"
          "  icekeel create db.users --schema \"id uuid, plan string default 'free'\" --format-version 3",
          declare_create};
}

}  // namespace icekeel
