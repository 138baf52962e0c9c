#include "edit/replica/replicate.h"

#include "base/interrupt.h"
#include "catalog/places.h"
#include "catalog/table_folder.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct ReplicateFlags {
  std::string table;
  std::string name;
  std::string catalog;
  std::string location;
  std::vector<std::string> properties;
  bool discards_changes = false;
};

ReplicaHome home_in_folder(const std::string& folder, const Access& access) {
  ReplicaHome home{.location = recorded_location(folder, {}), .store = typed_location_store(access, folder)};
  if (is_table_folder(*home.store, folder)) {
    home.table = load_table({.name = {.text = folder}}, access);
    if (home.table->keeper)
      home.table->keeper->check_can_commit(home.table->metadata_location, home.table->metadata);
  }
  return home;
}

bool can_register(const Catalog& catalog) {
  try {
    catalog.check_can(NameChange::register_table);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported || catalog.is_remote()) throw;
    return false;
  }
}

ReplicaHome find_home(const ReplicateFlags& flags, const Table& source, const Session& session) {
  Access access = session.access();
  access.remaps.clear();
  // The source's properties would send the replica to the source's catalog.
  if (!flags.catalog.empty())
    std::tie(access.catalog, access.properties) = std::pair(flags.catalog, Properties());
  for (const auto& [key, value] : parse_assignments(flags.properties, "--to-prop"))
    access.properties[key] = value;
  if (flags.catalog.empty() && flags.name.empty()) return home_in_folder(flags.location, access);

  const TableId id = flags.name.empty() ? source.name.id : parse_table_id(flags.name);
  check_new_name(id);
  if (const auto database = missing_catalog_database(access); database && access.is_dry_run)
    return {.id = id,
            .location = flags.location.empty() ? *database : flags.location,
            .store = recorded_files_store(access)};
  ReplicaHome home{.catalog = open_or_create_catalog(access), .id = id};
  home.store = home.catalog->store();
  if (home.catalog->has_table(id)) {
    home.table = load_table({{home.catalog->name(), id, to_string(id)}, home.catalog}, access);
    std::tie(home.location, home.store) = std::tie(home.table->metadata.location, home.table->store);
    if (!flags.location.empty() && home.store->resolve(flags.location) != home.store->resolve(home.location))
      throw Error(ErrorKind::usage,
                  fmt::format("--location: {} is already at {}", to_string(id), home.location),
                  "Leave out --location.");
  } else {
    home.location = home.catalog->place_table(id, flags.location, Vacancy::waived);
    if (home.location.empty())
      throw Error(ErrorKind::usage,
                  "--location is required, since this catalog does not say where a table would go");
    if (!was_begun(home, source.metadata)) home.catalog->place_table(id, flags.location, Vacancy::required);
  }
  if (!can_register(*home.catalog)) home.catalog = nullptr;
  return home;
}

std::string describe_lag(const Lag& lag) {
  return lag.snapshots == 0 ? "not behind"
                            : fmt::format("{} and {} behind", counted(lag.snapshots, "snapshot"),
                                          format_duration(lag.age_ms));
}

Json lag_json(const Lag& lag) {
  return {{"snapshots", lag.snapshots}, {"age_ms", lag.age_ms}};
}

/// The replica is made by now, so a failure here must not pass for its own.
TableMetadata latest_of(const Table& source, const Events& events) {
  try {
    return reload(source).metadata;
  } catch (const Error& error) {
    events.warn(fmt::format("the lag leaves out any commit made during the copy: {}", error.what()));
    return source.metadata;
  }
}

ExitStatus run_replicate(const ReplicateFlags& flags, Session& session) {
  if ((flags.catalog + flags.location + flags.name).empty())
    throw Error(ErrorKind::usage, "nothing says where the replica goes",
                "Pass --to-catalog, --location or both.");
  const Table source = load_table(select_named_table(session.access(), flags.table), session.access());
  const ReplicaHome home = find_home(flags, source, session);
  const RowResources resources = row_resources(session);
  Replication replication(source, home, flags.discards_changes, resources);

  const Lag before = lag_of(source.metadata, home.table ? &home.table->metadata : nullptr, session.now_ms());
  const Tally missing = replication.mirror().missing();
  const std::int64_t snapshots = std::ssize(replication.mirror().new_snapshots());
  Intent change{.table = source.name,
                .action = "replicate",
                .details = {{"replica", home.id.name.empty() ? home.location : to_string(home.id)},
                            {"location", home.location},
                            {"snapshots_copied", snapshots},
                            {"files_copied", missing.files},
                            {"bytes_copied", missing.bytes},
                            {"lag_before", lag_json(before)},
                            {"lag", lag_json(before)}}};
  if (replication.is_up_to_date()) return report_done(session, change);
  change.effects = {home.table ? fmt::format("bring the replica at {} up to date, from {}", home.location,
                                             describe_lag(before))
                               : "make a replica at " + home.location,
                    fmt::format("copy and verify {}, with {} of {}", counted(snapshots, "snapshot"),
                                counted(missing.files, "file"), format_bytes(missing.bytes))};
  if (const auto status =
          flags.discards_changes ? stop_unless_confirmed(session, change) : stop_if_dry_run(session, change))
    return *status;

  const InterruptGuard guard;
  const MetadataFile replica = replication.run(current_time_ms());
  const Lag after = lag_of(latest_of(source, session.access().events), &replica.metadata, current_time_ms());
  change.effects.push_back("leave it " +
                           (after.snapshots == 0 ? "level with the source" : describe_lag(after)));
  change.details.update({{"metadata_location", replica.location}, {"lag", lag_json(after)}});
  return report_done(session, change);
}

Runner declare_replicate(Flags& flags) {
  auto options = std::make_shared<ReplicateFlags>();
  flags.argument("TABLE", options->table, /*required=*/true,
                 "The source: db.table, or the path of a table's folder or metadata file");
  flags.argument("NAME", options->name, /*required=*/false, "The replica's name. Default: the same");
  flags.text("--to-catalog", "CATALOG", options->catalog,
             "The replica's catalog. Without it or NAME, the replica is just a folder");
  flags.text("--location", "FOLDER", options->location,
             "Where its files go. Default: in that catalog's warehouse");
  flags.texts("--to-prop", "KEY=VALUE", options->properties,
              "A property of the replica's catalog or storage; repeatable");
  flags.toggle("--discard-changes", options->discards_changes,
               "Go on even if others have committed to the replica, and lose those commits");
  return [options](Session& session) { return run_replicate(*options, session); };
}

}  // namespace

Command replicate_command() {
  return {"replicate", "Copy a table to another location and catalog, or bring the copy up to date",
          "  icekeel replicate db.events -c prod --to-catalog standby --location s3://standby/db/events\n"
          "  icekeel replicate db.events -c prod --to-catalog standby --dry-run    # the lag\n"
          "  icekeel replicate db.events --location /backup/events",
          declare_replicate};
}

}  // namespace icekeel
