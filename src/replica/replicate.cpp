#include "replica/replicate.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/json/json.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/path_commits.h"
#include "catalog/table_folder.h"
#include "edit/journal/rollback_notes.h"
#include "format/compression.h"
#include "format/history.h"
#include "format/json/metadata_json.h"
#include "format/json/metadata_writer.h"
#include "format/table_properties.h"
#include "io/location.h"

namespace icekeel::replica {
namespace {

void check_holds_no_other_version(const ReplicaTarget& target, const TableMetadata& source) {
  const std::string folder = io::child_of(target.location, "metadata");
  for (const io::ObjectInfo& object : in_file("folder", folder, [&] { return target.store->list(folder); })) {
    if (!catalog::is_metadata_name(object.name)) continue;
    // An interrupted run may have left a metadata file.
    const TableMetadata found =
        catalog::read_metadata_file(*target.store, io::child_of(folder, object.name)).metadata;
    if (is_replica_of(found, source) && table::is_replica(found)) continue;
    throw Error(ErrorKind::usage, fmt::format("{} already holds a table's files", target.location),
                "Choose another --location.");
  }
}

/// Describes what updating the replica to this version of its source would lose, if anything.
std::string describe_loss(const TableMetadata& replica, const TableMetadata& source) {
  if (!table::is_replica(replica)) return "has been written to since it was last brought up to date";
  const Snapshot* head = replica.current_snapshot();
  const bool is_ahead = head != nullptr && source.find_snapshot(head->id) == nullptr &&
                        head->timestamp_ms > source.last_updated_ms;
  return is_ahead ? "is of a later version of the source than this one" : "";
}

void check_can_follow(const table::Table& replica, const TableMetadata& source,
                      const ReplicaOptions& options) {
  const std::string& name = replica.name.text;
  if (!is_replica_of(replica.metadata, source)) {
    throw Error(ErrorKind::usage, fmt::format("{} exists, and is not a replica of this table", name),
                "Choose another name or --location.");
  }
  if (table_property::replica_version.find(replica.metadata.properties) != "1")
    throw Error(ErrorKind::unsupported, "a later release of icekeel made the replica", "Use that release.");
  if (const std::string loss = describe_loss(replica.metadata, source);
      !loss.empty() && !options.discards_changes) {
    throw Error(ErrorKind::invalid, fmt::format("the replica {} {}", name, loss),
                "To discard those commits, pass --discard-changes.");
  }
  const Snapshot* head = replica.metadata.current_snapshot();
  if (options.verifies || head == nullptr || head->manifest_list.empty()) return;
  if (!in_file("manifest list", head->manifest_list,
               [&] { return replica.store->stat(head->manifest_list); })) {
    throw Error(ErrorKind::invalid, fmt::format("the replica {} has lost {}", name, head->manifest_list),
                "To copy again whatever is missing or damaged, pass --verify.");
  }
}

ReplicaPaths checked_paths(const table::Table& source, const ReplicaTarget& target,
                           const ReplicaOptions& options) {
  const TableMetadata& metadata = source.metadata;
  if (metadata.has_encryption_keys || metadata.properties.contains(table_property::encryption_key_id.key) ||
      metadata.has_unsigned_ids)
    throw Error(ErrorKind::unsupported,
                "the table is encrypted, or its snapshot ids are not valid, so it cannot be replicated");
  check_apart_from_source(target, source);
  if (target.table) {
    check_can_follow(*target.table, metadata, options);
  } else {
    check_folder_is_vacant(target, metadata);
    check_holds_no_other_version(target, metadata);
  }
  return {metadata.location, target.location};
}

/// The source's metadata as the replica will have it, except for the file locations.
TableMetadata as_replicated(const table::Table& source) {
  TableMetadata metadata = source.metadata;
  metadata.properties = edit::with_journals_to_copy(source);
  return metadata;
}

void write_claim(const ReplicaTarget& target, const TableMetadata& source) {
  in_file("folder", target.location, [&] { target.store->put(claim_of(target, source), ""); });
}

void point_catalog_at(const ReplicaTarget& target, const TableMetadata& source,
                      const std::string& metadata_location) {
  const catalog::Catalog& catalog = *target.catalog;
  if (!target.table) return catalog.register_table(target.id, metadata_location, std::nullopt);
  try {
    return catalog.register_table(target.id, metadata_location, target.table->metadata_location);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
  }
  // Many REST servers cannot replace a table. Dropping it keeps its files.
  const Uncancellable until_it_is_back;
  catalog.check_can(catalog::NameChange::register_table);
  write_claim(target, source);
  const std::string dropped = catalog.drop_table(target.id);
  const bool was_written_to = dropped != target.table->metadata_location;
  try {
    catalog.register_table(target.id, was_written_to ? dropped : metadata_location, std::nullopt);
  } catch (Error& error) {
    error.set_next_step(
        fmt::format("The replica was dropped from its catalog, but its files are intact. Run this again with "
                    "--location {}.",
                    shell_quote(target.location)));
    throw;
  }
  if (was_written_to)
    throw Error(ErrorKind::io, "another writer changed the replica concurrently", "Run this again.");
}

}  // namespace

bool is_replica_of(const TableMetadata& replica, const TableMetadata& source) {
  const auto id = table_property::replica_source.find(replica.properties);
  return id == identity_of(source) || id == source.location;
}

Lag lag_of(const TableMetadata& source, const TableMetadata* replica, std::int64_t now_ms) {
  Lag lag;
  for (const Snapshot* snapshot : ancestors(source, source.current_snapshot())) {
    if (replica != nullptr && descends_from(*replica, replica->current_snapshot(), snapshot->id)) break;
    lag = {lag.snapshots + 1, std::max<std::int64_t>(now_ms - snapshot->timestamp_ms, 0)};
  }
  return lag;
}

Replication::Replication(const table::Table& source, const ReplicaTarget& target,
                         const ReplicaOptions& options, const Resources& resources)
    : source_(source),
      target_(target),
      options_(options),
      events_(resources.events),
      paths_(checked_paths(source, target, options)),
      replica_{.metadata = as_replicated(source), .store = target.store},
      mirror_(source, replica_, target.table && !options.verifies ? &*target.table : nullptr, paths_,
              resources) {}

bool Replication::loses_commits() const {
  return target_.table && !describe_loss(target_.table->metadata, source_.metadata).empty();
}

bool Replication::is_up_to_date() const {
  // A run that was killed at its very end leaves its claim file, and a stale version hint that keeps some
  // readers a version behind.
  if (!target_.table || is_claimed(target_, source_.metadata)) return false;
  const std::string& current = target_.table->metadata_location;
  if (!target_.catalog && parse_integer(trim(catalog::read_hint(*target_.store, io::parent_of(current)))) !=
                              catalog::any_version(io::base_name(current)))
    return false;
  const TableMetadata& replica = target_.table->metadata;
  return table_property::replica_source_metadata.find(replica.properties) == source_.metadata_location &&
         table::state_of(replica) == table::state_of(replica_.metadata) && mirror_.new_snapshots().empty();
}

void Replication::copy_statistics() const {
  const TableMetadata& metadata = source_.metadata;
  for (const auto files : {&TableMetadata::statistics, &TableMetadata::partition_statistics}) {
    for (const StatisticsFile& file : metadata.*files) {
      const std::string copy = paths_.of(file.path, "metadata");
      if (target_.table && !options_.verifies &&
          std::ranges::contains(target_.table->metadata.*files, copy, &StatisticsFile::path))
        continue;
      copy_verified(*source_.store, file.path, *target_.store, copy);
    }
  }
}

/// This edits the source's own JSON, so that unknown keys survive.
std::string Replication::next_metadata(const std::map<std::int64_t, std::string>& lists,
                                       std::int64_t now_ms) const {
  const std::string stored = in_file("metadata file", source_.metadata_location, [&] {
    return source_.store->read(source_.metadata_location, limits::file_bytes);
  });
  Json root = Json::parse(is_gzip(stored) ? gunzip(stored) : stored);
  const TableMetadata* earlier = target_.table ? &target_.table->metadata : nullptr;
  root["location"] = target_.location;
  // Catalogs and caches treat two tables with the same UUID as one table.
  root["table-uuid"] = earlier != nullptr && earlier->uuid ? *earlier->uuid : random_uuid();
  root["last-updated-ms"] =
      commit_time(source_.metadata, earlier != nullptr ? commit_time(*earlier, now_ms) : now_ms);
  for (const char* key : {"snapshots", "statistics", "partition-statistics"}) {
    if (!root.contains(key)) continue;
    for (Json& item : root[key]) {
      if (item.contains("statistics-path")) {
        item["statistics-path"] = paths_.of(item["statistics-path"].get<std::string>(), "metadata");
        continue;
      }
      item.erase("manifests");
      item["manifest-list"] = lists.at(item.at("snapshot-id").get<std::int64_t>());
    }
  }
  Json& log = root["metadata-log"] = Json::array();
  if (earlier != nullptr) {
    std::vector<MetadataLogEntry> entries = earlier->metadata_log;
    entries.push_back({earlier->last_updated_ms, target_.table->metadata_location});
    for (const MetadataLogEntry& entry : std::span(entries).last(
             std::min(std::ssize(entries), max_logged_versions(source_.metadata.properties))))
      log.push_back({{"timestamp-ms", entry.timestamp_ms}, {"metadata-file", entry.file}});
  }
  Properties properties = table::shared_properties(replica_.metadata.properties);
  properties[table_property::replica_version.key] = "1";
  properties[table_property::replica_source.key] = identity_of(source_.metadata);
  properties[table_property::replica_source_metadata.key] = source_.metadata_location;
  properties[table_property::replica_state.key] = table::state_of(replica_.metadata);
  root["properties"] = properties;
  return root.dump();
}

std::string Replication::publish(const std::string& metadata) const {
  const std::string folder = io::child_of(target_.location, "metadata");
  const std::int64_t version =
      target_.table ? catalog::any_version(io::base_name(target_.table->metadata_location)).value_or(0) + 1
                    : 1;
  check_cancelled();
  if (target_.catalog) {
    std::string location =
        io::child_of(folder, fmt::format("{:05}-{}.metadata.json", version, random_uuid()));
    put_verified(*target_.store, location, metadata);
    point_catalog_at(target_, source_.metadata, location);
    return location;
  }
  std::string location = io::child_of(folder, fmt::format("v{}.metadata.json", version));
  const bool has_rival =
      target_.store->stat(io::child_of(folder, fmt::format("v{}.gz.metadata.json", version))).has_value();
  if (has_rival ||
      !in_file("metadata file", location, [&] { return target_.store->put_if_absent(location, metadata); }))
    throw Error(ErrorKind::io, "another writer changed the replica concurrently", "Run this again.");
  catalog::write_hint({target_.store, {}, events_}, folder, version);
  return location;
}

/// If the claim stayed, a replica of the same name in another catalog could use the folder too.
void Replication::give_up_claim() const {
  const std::string claim = claim_of(target_, source_.metadata);
  try {
    target_.store->remove(claim);
  } catch (const Error& error) {
    events_.warn(
        fmt::format("the replica is made, but {} is left for the next run: {}", claim, error.what()));
  }
}

catalog::MetadataFile Replication::run(std::int64_t now_ms) {
  if (!target_.table) write_claim(target_, source_.metadata);
  const std::map<std::int64_t, std::string> lists = mirror_.copy();
  copy_statistics();
  const std::string metadata = next_metadata(lists, now_ms);
  TableMetadata parsed = parse_table_metadata(metadata);
  std::string location = publish(metadata);
  give_up_claim();
  return {std::move(location), std::ssize(metadata), std::move(parsed)};
}

}  // namespace icekeel::replica
