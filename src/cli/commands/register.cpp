#include "base/interrupt.h"
#include "catalog/places.h"
#include "cli/changing.h"
#include "io/location.h"
#include "table/ownership/registration.h"

namespace icekeel {
namespace {

struct RegisterFlags {
  std::string table;
  std::string metadata;
  bool replace = false;
};

Table load_metadata_file(const std::string& typed, const Access& access) {
  Table table = load_table({.name = {.text = typed}}, access);
  if (table.keeper) {
    throw Error(ErrorKind::usage, fmt::format("{} is a folder, and a catalog names one metadata file", typed),
                fmt::format("Its newest is {}.", table.metadata_location));
  }
  if (!table.superseded_by.empty()) {
    access.events.warn(
        fmt::format("{} is newer; what it added will not be in the table", table.superseded_by));
  }
  return table;
}

void warn_of_other_names(const Catalog& catalog, const TableId& id, const std::string& location,
                         const Events& events) {
  for (const TableId& other : catalog.list_tables()) {
    if (other == id || !is_same_place(parent_of(catalog.metadata_location(other)), parent_of(location)))
      continue;
    events.warn(
        fmt::format("{} has its metadata in the same folder, so neither table's files will be cleaned up",
                    to_string(other)));
  }
}

ExitStatus run_register(const RegisterFlags& options, Session& session) {
  const Access& access = session.access();
  const TableId id = parse_table_id(options.table);
  check_new_name(id);
  const std::string location =
      recorded_location(load_metadata_file(options.metadata, access).metadata_location, access.remaps);
  // Under --remap, what is recorded may lead somewhere other than what was typed.
  if (!access.remaps.empty()) read_metadata_file(*recorded_files_store(access), location);

  Intent change{.table = {.id = id, .text = options.table},
                .action = "register",
                .effects = {"register " + location},
                .details = {{"metadata_location", location}, {"previous_metadata_location", nullptr}}};
  if (const auto database = missing_catalog_database(access)) {
    change.effects.insert(change.effects.begin(), "make the catalog " + *database);
    if (const auto status = stop_if_dry_run(session, change)) return *status;
  }
  const auto catalog = open_or_create_catalog(access);
  catalog->check_can(NameChange::register_table);
  change.table.catalog = catalog->name();
  std::optional<std::string> replaced;
  if (catalog->has_table(id)) {
    if (!options.replace) {
      throw Error(ErrorKind::invalid,
                  fmt::format("'{}' already exists in catalog '{}'", options.table, catalog->name()),
                  "Choose another name, or pass --replace to point this one at the file.");
    }
    replaced = catalog->metadata_location(id);
    change.effects.back() += " in place of " + *replaced;
    change.details["previous_metadata_location"] = *replaced;
    change.undo = command_line(session, {"register", options.table, *replaced, "--replace"});
  }
  warn_of_other_names(*catalog, id, location, access.events);
  if (const auto status = stop_if_dry_run(session, change)) return *status;
  const InterruptGuard guard;
  const Registration registration{
      .id = id, .metadata_location = location, .replaced = replaced, .is_copy = !access.remaps.empty()};
  if (register_with_claim(catalog, registration, access.events)) {
    access.events.warn(fmt::format(
        "the catalog that had this table may still use its files, so none is deleted until you run: {}",
        command_line(session, {"claim", options.table})));
  }
  return report_done(session, change);
}

Runner declare_register(Flags& flags) {
  auto options = std::make_shared<RegisterFlags>();
  flags.argument("TABLE", options->table, /*required=*/true, "The name to give it: db.table");
  flags.argument("METADATA", options->metadata, /*required=*/true, "The path or URI of its metadata file");
  flags.toggle("--replace", options->replace, "If the name is taken, point it at this file instead");
  return [options](Session& session) { return run_register(*options, session); };
}

}  // namespace

Command register_command() {
  return {"register", "Give an existing table a name in a catalog",
          "  icekeel register db.events /data/events/metadata/00012-5f1c.metadata.json -c prod\n"
          "  icekeel register db.events /data/events/metadata/00011-9a0e.metadata.json --replace",
          declare_register};
}

}  // namespace icekeel
