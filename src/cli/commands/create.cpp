#include "cli/flags/definition_flags.h"
#include "cli/run_change.h"
#include "engine/changes/catalog_changes.h"

namespace icekeel::cli {
namespace {

struct CreateFlags {
  std::string table;
  DefinitionFlags definition;
};

void run_create(const CreateFlags& options, Session& session) {
  if (options.definition.schema.empty())
    throw Error(ErrorKind::usage, "--schema is required",
                "For example: --schema \"id bigint, ts timestamp\"");
  report_change(session, engine::create_empty_table(session.engine(), options.table,
                                                    options.definition.definition(), approver_of(session)));
}

Runner declare_create(Flags& flags) {
  auto options = std::make_shared<CreateFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "db.table; the namespace is created if needed");
  options->definition.declare(flags, "Required: the columns, as in Spark's CREATE TABLE");
  return [options](Session& session) { run_create(*options, session); };
}

}  // namespace

Command create_command() {
  return {"create", "Create an empty table",
          "  icekeel create db.events -c ./warehouse --schema \"id bigint not null, ts timestamp\" \\\n"
          "      --partition-by \"days(ts), bucket(16, id)\" --sort-by \"ts desc\"\n"
          "  icekeel create db.users --schema \"id uuid, plan string default 'free'\" --format-version 3",
          declare_create};
}

}  // namespace icekeel::cli
