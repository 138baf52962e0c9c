#include "engine/changes/catalog_changes.h"

#include "base/cancellation.h"
#include "catalog/places.h"
#include "io/location.h"
#include "table/ownership/ownership.h"
#include "table/ownership/registration.h"
#include "table/select.h"

namespace icekeel::engine {
namespace {

table::Table load_metadata_file(const std::string& typed, const catalog::Access& access) {
  table::Table table = table::load_table({.name = {.text = typed}}, access);
  if (table.operations) {
    throw Error(ErrorKind::usage, fmt::format("{} is a folder, and a catalog names one metadata file", typed),
                fmt::format("Its newest is {}.", table.metadata_location));
  }
  if (!table.superseded_by.empty()) {
    access.events.warn(
        fmt::format("{} is newer; what it added will not be in the table", table.superseded_by));
  }
  return table;
}

void warn_of_other_names(const catalog::Catalog& catalog, const catalog::TableId& id,
                         const std::string& location, const Events& events) {
  for (const catalog::TableId& other : catalog.list_tables()) {
    if (other == id ||
        !catalog::is_same_location(io::parent_of(catalog.metadata_location(other)), io::parent_of(location)))
      continue;
    events.warn(
        fmt::format("{} has its metadata in the same folder, so neither table's files will be cleaned up",
                    to_string(other)));
  }
}

table::TableSource find_catalog_table(const Engine& engine, const std::string& argument) {
  table::TableSource source = table::select_named_table(engine.access(), argument);
  if (source.catalog) return source;
  throw Error(ErrorKind::usage,
              fmt::format("{} is a path, and this command changes a name in a catalog", argument),
              "Name the table as db.table, with --catalog.");
}

/// Throws if the name now stands for another table than the one whose metadata file was `shown`.
void check_name_not_reused(const Engine& engine, const table::TableSource& source, const std::string& shown) {
  if (source.catalog->metadata_location(source.name.id) == shown) return;
  const table::Table now = table::load_table(source, engine.access());
  if (std::ranges::contains(now.metadata.metadata_log, shown, &MetadataLogEntry::file)) return;
  if (now.store->stat(shown) &&
      catalog::read_metadata_file(*now.store, shown).metadata.uuid == now.metadata.uuid)
    return;
  throw Error(ErrorKind::not_found, "another table may have taken its name since it was shown",
              "Nothing changed. Run this again.");
}

ChangeSummary describe_drop(const Engine& engine, const table::TableName& name, const std::string& location) {
  return {.table = name,
          .action = "drop",
          .effects = {fmt::format("drop it from catalog '{}', and keep every file", *name.catalog)},
          .details = {{"metadata_location", location}},
          .undo = command_line(engine.invocation(), {"register", name.text, location}),
          .is_destructive = true};
}

}  // namespace

ChangeSummary describe_creation(table::TableName name, const NewTable& table,
                                const std::optional<std::string>& new_database) {
  ChangeSummary change{.table = std::move(name), .action = "create"};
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

ChangeResult create_empty_table(const Engine& engine, const std::string& name,
                                const edit::TableDefinition& definition, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const catalog::TableId id = catalog::parse_table_id(name);
  NewTable planned = edit::define_table(id, definition);
  const auto new_database = catalog::missing_catalog_database(engine.access());
  table::TableName planned_name{.id = id, .text = name};
  if (engine.is_dry_run() && !new_database) {
    const auto catalog = catalog::open_or_create_catalog(engine.access());
    planned_name.catalog = catalog->name();
    planned.location =
        catalog->choose_table_location(id, definition.location, catalog::EmptyFolder::required);
  }
  ChangeSummary summary = describe_creation(planned_name, planned, new_database);
  if (!may_proceed(engine, summary, approve)) return {summary};

  const table::Table table = edit::create_table(catalog::open_or_create_catalog(engine.access()), id,
                                                definition, engine.resources());
  planned.location = table.metadata.location;
  summary = describe_creation(table.name, planned, new_database);
  summary.details["metadata_location"] = table.metadata_location;
  return finished(summary);
}

ChangeResult register_table(const Engine& engine, const RegisterRequest& request, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const catalog::Access& access = engine.access();
  const catalog::TableId id = catalog::parse_table_id(request.table);
  catalog::check_new_name(id);
  const std::string location = catalog::recorded_location(
      load_metadata_file(request.metadata_location, access).metadata_location, access.remaps);
  // Under --remap, what is recorded may lead somewhere other than what was typed.
  if (!access.remaps.empty()) catalog::read_metadata_file(*catalog::recorded_files_store(access), location);

  ChangeSummary change{.table = {.id = id, .text = request.table},
                       .action = "register",
                       .effects = {"register " + location},
                       .details = {{"metadata_location", location}, {"previous_metadata_location", nullptr}}};
  if (const auto database = catalog::missing_catalog_database(access)) {
    change.effects.insert(change.effects.begin(), "make the catalog " + *database);
    if (!may_proceed(engine, change, approve)) return {change};
  }
  const auto catalog = catalog::open_or_create_catalog(access);
  catalog->check_can(catalog::NameChange::register_table);
  change.table.catalog = catalog->name();
  std::optional<std::string> replaced;
  if (catalog->has_table(id)) {
    if (!request.replaces) {
      throw Error(ErrorKind::invalid,
                  fmt::format("'{}' already exists in catalog '{}'", request.table, catalog->name()),
                  "Choose another name, or pass --replace to point this name at the file.");
    }
    replaced = catalog->metadata_location(id);
    change.effects.back() += " in place of " + *replaced;
    change.details["previous_metadata_location"] = *replaced;
    change.undo = command_line(engine.invocation(), {"register", request.table, *replaced, "--replace"});
  }
  warn_of_other_names(*catalog, id, location, access.events);
  if (!may_proceed(engine, change, approve)) return {change};
  const table::Registration registration{
      .id = id, .metadata_location = location, .replaced = replaced, .is_copy = !access.remaps.empty()};
  if (table::register_with_claim(catalog, registration, access.events)) {
    access.events.warn(fmt::format(
        "the catalog that had this table may still use its files, so none is deleted until you run: {}",
        command_line(engine.invocation(), {"claim", request.table})));
  }
  return finished(change);
}

ChangeResult rename_table(const Engine& engine, const std::string& table, const std::string& new_name,
                          const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::TableSource source = find_catalog_table(engine, table);
  const catalog::Catalog& catalog = *source.catalog;
  catalog.check_can(catalog::NameChange::rename);
  catalog::TableId to = catalog::parse_table_id(new_name);
  if (to.ns.empty()) to.ns = source.name.id.ns;
  catalog::check_new_name(to);
  if (catalog.has_table(to)) catalog::throw_name_taken(catalog, to);

  const ChangeSummary change{
      .table = source.name,
      .action = "rename",
      .effects = {fmt::format("rename it to {}, and leave its files where they are", to_string(to))},
      .details = {{"new_name", to_string(to)}}};
  if (!may_proceed(engine, change, approve)) return {change};
  catalog.rename_table(source.name.id, to);
  return finished(change);
}

ChangeResult drop_table(const Engine& engine, const std::string& table, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::TableSource source = find_catalog_table(engine, table);
  const catalog::Catalog& catalog = *source.catalog;
  catalog.check_can(catalog::NameChange::drop);
  const std::string shown = catalog.metadata_location(source.name.id);
  const ChangeSummary planned = describe_drop(engine, source.name, shown);
  if (!may_proceed(engine, planned, approve)) return {planned};
  check_name_not_reused(engine, source, shown);
  // A writer may have committed while the user was confirming.
  const std::string location = table::drop_with_claim(source.catalog, source.name.id, engine.events());
  return finished(describe_drop(engine, source.name, location));
}

ChangeResult claim_ownership(const Engine& engine, const std::string& argument, const Approver& approve) {
  const StopScope stop(engine.stop_token());
  const table::Table table =
      table::load_table(table::select_named_table(engine.access(), argument), engine.access());
  table::check_committable(table);
  const std::vector<table::OtherOwner> others = table::examine_ownership(table).others;
  ChangeSummary summary{.table = table.name, .action = "claim"};
  if (others.empty()) return finished(summary);
  for (const table::OtherOwner& owner : others) summary.effects.push_back("disregard that " + owner.reason);
  summary.effects.emplace_back(
      "let repairs rewrite and delete its files, which breaks whatever else still uses them");
  summary.is_destructive = true;
  if (!may_proceed(engine, summary, approve)) return {summary};
  table::claim_table(table, others);
  return finished(summary);
}

}  // namespace icekeel::engine
