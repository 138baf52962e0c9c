#include "edit/create.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/changing.h"

namespace icekeel {
namespace {

struct CreateFlags {
  std::string table;
  std::string schema;
  std::string partition_by;
  std::string sort_by;
  std::string identifier;
  std::optional<std::int64_t> format_version;
  std::vector<std::string> properties;
  std::string location;
};

TableDefinition read_definition(const CreateFlags& options) {
  if (options.schema.empty())
    throw Error(ErrorKind::usage, "--schema is required",
                "For example: --schema \"id bigint, ts timestamp\"");
  const auto read = [](std::string_view flag, const std::string& text, auto parse) {
    return text.empty() ? decltype(parse(text)){} : with_context(flag, [&] { return parse(text); });
  };
  return {.columns = read("--schema", options.schema, parse_columns),
          .partitioning = read("--partition-by", options.partition_by, parse_partition_terms),
          .sort_order = read("--sort-by", options.sort_by, parse_sort_terms),
          .identifiers = read("--identifier", options.identifier, parse_column_paths),
          .format_version = static_cast<int>(
              std::min<std::int64_t>(options.format_version.value_or(2), std::numeric_limits<int>::max())),
          .properties = parse_assignments(options.properties, "--property"),
          .location = options.location};
}

Intent describe_creation(TableName name, const NewTable& table,
                         const std::optional<std::string>& new_database) {
  Intent change{.table = std::move(name), .action = "create"};
  if (new_database) change.effects.push_back("make the catalog " + *new_database);
  change.effects.push_back(fmt::format(
      "create it with {}, in format version {}{}", counted(std::ssize(table.schema.fields), "column"),
      table.format_version, table.location.empty() ? "" : ", at " + table.location));
  if (!table.spec.fields.empty()) change.effects.push_back("partition it by " + describe(table.spec));
  if (!table.order.fields.empty())
    change.effects.push_back("sort it by " + describe(table.order, table.schema));
  change.details = {{"format_version", table.format_version},
                    {"location", table.location.empty() ? Json() : Json(table.location)}};
  return change;
}

ExitStatus run_create(const CreateFlags& options, Session& session) {
  const TableId id = parse_table_id(options.table);
  const TableDefinition definition = read_definition(options);
  NewTable planned = define_table(id, definition);
  const auto new_database = missing_catalog_database(session.access());
  if (session.is_dry_run()) {
    TableName name{.id = id, .text = options.table};
    if (!new_database) {
      const auto catalog = open_or_create_catalog(session.access());
      name.catalog = catalog->name();
      planned.location = catalog->place_table(id, definition.location);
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
  flags.text("--schema", "COLUMNS", options->schema, "Required: the columns, as in Spark's CREATE TABLE");
  flags.text("--partition-by", "TERMS", options->partition_by,
             "Columns, or years, months, days, hours, bucket or truncate of them");
  flags.text("--sort-by", "TERMS", options->sort_by, "The order for writers to keep, as in ORDER BY");
  flags.text("--identifier", "COLUMNS", options->identifier, "The columns that identify a row, for upserts");
  flags.count("--format-version", 1, options->format_version, "1, 2 or 3. Default: 2");
  flags.texts("--property", "KEY=VALUE", options->properties, "A table property; repeatable");
  flags.text("--location", "FOLDER", options->location, "Default: in the catalog's warehouse");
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
