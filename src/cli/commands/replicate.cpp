#include "edit/replica/replicate.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/places.h"
#include "catalog/table_folder.h"
#include "cli/changing.h"
#include "cli/row_output.h"
#include "io/location.h"
#include "table/committed.h"
#include "table/select.h"

namespace icekeel {
namespace {

struct ReplicateFlags {
  std::string table;
  std::string name;
  std::string catalog;
  std::string location;
  std::vector<std::string> properties;
  ReplicaOptions options;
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
  if (const auto database = missing_catalog_database(access); database && access.is_dry_run) {
    const std::string_view warehouse =
        find_property(access.properties, "warehouse").value_or(parent_of(*database));
    const std::string usual = child_of(child_of(warehouse, join(id.space, "/")), id.name);
    return {.id = id,
            .location = recorded_location(flags.location.empty() ? usual : flags.location, {}),
            .store = recorded_files_store(access)};
  }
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
    home.location = place_replica(home, flags.location, source.metadata);
  }
  if (!can_register(*home.catalog)) home.catalog = nullptr;
  return home;
}

std::string describe_lag(const Lag& lag) {
  return lag.snapshots == 0 ? "level with the source"
                            : fmt::format("{} and {} behind", counted(lag.snapshots, "snapshot"),
                                          format_duration(lag.age_ms));
}

std::string describe_work(const ReplicaHome& home, const Lag& lag) {
  if (!home.table) return "make a replica at " + home.location;
  return fmt::format("bring the replica at {} up to date{}", home.location,
                     lag.snapshots == 0 ? "" : ", from " + describe_lag(lag));
}

std::string describe_discard(const TableMetadata& replica, const TableMetadata& source) {
  const auto is_only_there = [&](const Snapshot& snapshot) {
    return source.find_snapshot(snapshot.id) == nullptr;
  };
  return fmt::format(
      "discard all that only the replica has: {}, and any change to its refs, properties or definition",
      counted(std::ranges::count_if(replica.snapshots, is_only_there), "snapshot"));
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
  check_is_committed(source);
  const ReplicaHome home = find_home(flags, source, session);
  const RowResources resources = row_resources(session);
  Replication replication(source, home, flags.options, resources);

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
  change.effects = {describe_work(home, before)};
  if (replication.loses_commits())
    change.effects.push_back(describe_discard(home.table->metadata, source.metadata));
  if (snapshots > 0) {
    change.effects.push_back(fmt::format(
        "{} {}, with {} of {}",
        flags.options.verifies ? "verify, and copy again where need be," : "copy and verify",
        counted(snapshots, "snapshot"), counted(missing.files, "file"), format_bytes(missing.bytes)));
  }
  if (const auto status = flags.options.discards_changes ? stop_unless_confirmed(session, change)
                                                         : stop_if_dry_run(session, change))
    return *status;

  const InterruptGuard guard;
  const MetadataFile replica = replication.run(current_time_ms());
  const Lag after = lag_of(latest_of(source, session.access().events), &replica.metadata, current_time_ms());
  change.effects.push_back("leave it " + describe_lag(after));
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
  flags.toggle("--discard-changes", options->options.discards_changes,
               "Go on even if the replica has commits that the source lacks, and lose them");
  flags.toggle(
      "--verify", options->options.verifies,
      "Compare the earlier copies with their sources too, and mend those that are missing or damaged");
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
