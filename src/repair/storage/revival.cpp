#include "repair/storage/revival.h"

#include <array>
#include <set>

#include "base/interrupt.h"
#include "io/location.h"
#include "repair/storage/quarantine.h"
#include "repair/storage/requests.h"
#include "table/manifests.h"
#include "table/write/listed_snapshot.h"

namespace icekeel {
namespace {

void refuse_if_gone(const Table& table, const std::vector<std::string>& locations) {
  map_requests(
      *table.store, table.metadata.location, locations.size(),
      [&](std::size_t i) {
        check_interrupt();
        return in_file("file", locations[i], [&] { return table.store->stat(locations[i]); });
      },
      [&](std::size_t i, const std::optional<ObjectInfo>& object) {
        if (!object)
          throw Error(ErrorKind::not_found, locations[i] + " is gone", "It has been purged, or deleted.");
      });
}

/// An earlier run may have moved some of them back, and been killed before it synced their folders.
void sync_folders_of(const Store& store, const std::vector<std::string>& locations) {
  std::set<std::string_view> folders;
  for (const std::string& location : locations) folders.insert(parent_of(location));
  for (const std::string_view folder : folders) in_file("folder", folder, [&] { store.sync(folder); });
}

}  // namespace

Revival revive_snapshot(const Table& table, const Snapshot& expired, const std::string& tag,
                        const RepairContext& context) {
  Rescue rescue(table, read_records(table).records);
  Reach reach(table, context.resources, rescue.before_reading());
  const std::string failure = fmt::format("snapshot {} cannot be restored", expired.id);
  std::vector<ManifestFile> manifests;
  std::vector<std::string> needed;
  try {
    for (SizedFile& file : reach.unused_of(table, std::array{&expired}))
      needed.push_back(std::move(file.location));
    // Before any data file leaves the quarantine, for outside it they would be orphans.
    std::vector<std::string> unheld = needed;
    std::erase_if(unheld, [&](const std::string& location) { return rescue.holds(location); });
    refuse_if_gone(table, unheld);
    for (const std::string& location : needed) reach.include_file(location);
    rescue.bring_back_used(reach);
    sync_folders_of(*table.store, needed);
    manifests = read_manifests(table, expired, Summaries::read);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::not_found) error.set_next_step("It has been purged, or deleted.");
    error.add_context(failure);
    throw;
  }
  for (ManifestFile& manifest : manifests) complete_row(table, expired, manifest);

  NewFiles files(table);
  std::string list;
  const auto propose = [&](const Table& current, std::int64_t now_ms) -> Proposal {
    files.discard(list);
    if (current.metadata.refs.contains(tag))
      return {.conflict = fmt::format("another writer made the ref '{}'", tag)};
    // Until the commit, another run may take any of them for unused.
    with_context(failure, [&] { refuse_if_gone(current, needed); });
    Snapshot snapshot{.id = unused_snapshot_id(current.metadata),
                      .timestamp_ms = now_ms,
                      .summary = expired.summary,
                      .schema_id = expired.schema_id};
    if (snapshot.schema_id && current.metadata.find_schema(*snapshot.schema_id) == nullptr)
      snapshot.schema_id.reset();
    snapshot.summary["icekeel.restored-snapshot-id"] = std::to_string(expired.id);
    write_list(current.metadata, snapshot, manifests, files);
    list = snapshot.manifest_list;
    const SnapshotRef ref{.snapshot_id = snapshot.id, .is_branch = false};
    return {.updates = {AddSnapshot{std::move(snapshot)}, SetSnapshotRef{tag, ref}}};
  };
  Revival revival{commit_updates(table, propose, context.commit), rescue.restored()};
  if (revival.commit.outcome != CommitOutcome::rejected) files.keep_all();
  return revival;
}

}  // namespace icekeel
