#include "maintain/storage/removal/snapshot_restore.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "edit/journal/lineage.h"
#include "io/location.h"
#include "maintain/storage/removal/quarantine.h"
#include "maintain/storage/requests.h"
#include "table/history/carry_marks.h"
#include "table/manifests.h"
#include "table/write/listed_snapshot.h"

namespace icekeel::maintain {
namespace {

void refuse_if_gone(const table::Table& table, const std::vector<std::string>& locations) {
  map_requests(
      *table.store, table.metadata.location, locations.size(),
      [&](std::size_t i) {
        check_cancelled();
        return in_file("file", locations[i], [&] { return table.store->stat(locations[i]); });
      },
      [&](std::size_t i, const std::optional<io::ObjectInfo>& object) {
        if (!object)
          throw Error(ErrorKind::not_found, locations[i] + " is gone", "It has been purged, or deleted.");
      });
}

/// An earlier run may have moved some of them back, and been killed before it synced their folders.
void sync_folders_of(const io::Store& store, const std::vector<std::string>& locations) {
  std::set<std::string_view> folders;
  for (const std::string& location : locations) folders.insert(io::parent_of(location));
  for (const std::string_view folder : folders) in_file("folder", folder, [&] { store.sync(folder); });
}

/// A run that is paused while deleting such a record's files may still resume.
void refuse_if_being_deleted(const table::Table& table, const std::vector<std::string>& locations) {
  const std::set<std::string_view> needed(locations.begin(), locations.end());
  for (const table::QuarantineRecord& record : table::read_records(table).records) {
    if (record.state != table::RecordState::purging) continue;
    for (const table::RecordedFile& file : record.files) {
      if (needed.contains(file.location))
        throw Error(ErrorKind::not_found, file.location + " is being purged", "It cannot be relied on.");
    }
  }
}

/// Restores the snapshot's files to their original locations, and returns those.
std::vector<std::string> restore_files(const table::Table& table, const Snapshot& expired,
                                       QuarantineRestorer& restorer, const RepairContext& context) {
  ReachableFiles reachable(table, context.resources, restorer.before_reading());
  std::vector<std::string> needed;
  for (io::SizedFile& file : reachable.unused_of(table, std::array{&expired}))
    needed.push_back(std::move(file.location));
  // Check this before any data file leaves the quarantine, since a failed restore would leave them as
  // orphans.
  std::vector<std::string> unheld = needed;
  std::erase_if(unheld, [&](const std::string& location) { return restorer.holds(location); });
  refuse_if_gone(table, unheld);
  refuse_if_being_deleted(table, needed);
  for (const std::string& location : needed) reachable.include_file(location);
  restorer.restore_used(reachable);
  sync_folders_of(*table.store, needed);
  return needed;
}

/// If the lease lapsed while the commit was in flight, a purge may not have seen the new ref.
void undo_if_purged(const table::CommitResult& commit, const std::string& name,
                    const std::vector<std::string>& needed, const RepairContext& context) {
  const Uncancellable until_the_ref_is_sound;
  try {
    return context.lease->confirm();
  } catch (const Error& error) {
    context.resources.events.trace(error.what());
  }
  try {
    refuse_if_being_deleted(commit.table, needed);
    refuse_if_gone(commit.table, needed);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) throw;
    const auto undo = [&](const table::Table& current, std::int64_t) -> table::Proposal {
      const auto is_at_it = [&](const SnapshotRef& ref) { return ref.snapshot_id == commit.snapshot_id; };
      if (!current.metadata.refs.contains(name) || !is_at_it(current.metadata.refs.at(name))) return {};
      if (std::ranges::count_if(std::views::values(current.metadata.refs), is_at_it) > 1) return {};
      return {.updates = {RemoveSnapshotRef{name}, RemoveSnapshots{{*commit.snapshot_id}}}};
    };
    table::commit_updates(commit.table, undo, context.resources);
    throw;
  }
}

/// The last version that still had the record's snapshots, if the metadata log reaches it.
std::optional<TableMetadata> version_before(const table::Table& table,
                                            const table::QuarantineRecord& record) {
  for (const MetadataLogEntry& entry : std::views::reverse(table.metadata.metadata_log)) {
    try {
      TableMetadata version = catalog::read_metadata_file(*table.store, entry.file).metadata;
      if (version.find_snapshot(record.snapshots.front().id) != nullptr) return version;
    } catch (const Error& error) {
      // A server need not let its clients read the metadata files.
      if (error.kind() != ErrorKind::not_found && error.kind() != ErrorKind::denied) throw;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

SnapshotRestore restore_snapshot(const table::Table& table, const Snapshot& expired, const std::string& name,
                                 SnapshotRef like, const RepairContext& context) {
  QuarantineRestorer restorer(table, table::read_records(table).records);
  const std::string failure = fmt::format("snapshot {} cannot be restored", expired.id);
  std::vector<ManifestFile> manifests;
  std::vector<std::string> needed;
  try {
    needed = restore_files(table, expired, restorer, context);
    manifests = table::read_manifests(table, expired, Summaries::read);
  } catch (Error& error) {
    if (error.kind() == ErrorKind::not_found) error.set_next_step("It has been purged, or deleted.");
    error.add_context(failure);
    throw;
  }
  for (ManifestFile& manifest : manifests) table::complete_row(table, expired, manifest);

  table::NewFiles files(table);
  std::string list;
  const auto propose = [&](const table::Table& current, std::int64_t now_ms) -> table::Proposal {
    files.discard(list);
    if (current.metadata.refs.contains(name))
      return {.conflict = fmt::format("another writer made the ref '{}'", name)};
    for (const ManifestFile& manifest : manifests) {
      if (current.metadata.find_spec(manifest.spec_id) == nullptr)
        fail_invalid("{}: the table has dropped its partition spec {}", failure, manifest.spec_id);
    }
    // Until the commit, another engine's orphan removal may delete any of these files.
    with_context(failure, [&] { refuse_if_gone(current, needed); });
    context.lease->confirm();
    Snapshot snapshot{.id = table::unused_snapshot_id(current.metadata),
                      .timestamp_ms = now_ms,
                      .summary = expired.summary,
                      .schema_id = expired.schema_id};
    if (snapshot.schema_id && current.metadata.find_schema(*snapshot.schema_id) == nullptr)
      snapshot.schema_id.reset();
    snapshot.summary[table::restored_id_key] = std::to_string(expired.id);
    snapshot.summary[table::restored_time_key] = std::to_string(expired.timestamp_ms);
    std::int64_t highest = 0;
    for (const ManifestFile& manifest : manifests) highest = std::max(highest, manifest.sequence_number);
    if (highest > 0) snapshot.summary[edit::restored_number_key] = std::to_string(highest);
    table::write_list(current.metadata, snapshot, manifests, files);
    list = snapshot.manifest_list;
    like.snapshot_id = snapshot.id;
    return {.updates = {AddSnapshot{std::move(snapshot)}, SetSnapshotRef{name, like}}};
  };
  SnapshotRestore restore{table::commit_updates(table, propose, context.resources), restorer.restored()};
  if (restore.commit.outcome != table::CommitOutcome::rejected) files.keep_all();
  if (restore.commit.outcome == table::CommitOutcome::committed)
    with_context(failure, [&] { undo_if_purged(restore.commit, name, needed, context); });
  return restore;
}

std::vector<std::string> put_back_conflicted_refs(const table::Table& table,
                                                  const table::QuarantineRecord& record,
                                                  const RepairContext& context) {
  if (!table.operations->traits.keeps_metadata_files || !record.refs_removed || record.snapshots.empty())
    return {};
  const std::optional<TableMetadata> before = version_before(table, record);
  if (!before) return {};
  std::vector<std::string> notes;
  for (const auto& [name, ref] : before->refs) {
    const auto expired = std::ranges::find(record.snapshots, ref.snapshot_id, &Snapshot::id);
    if (expired == record.snapshots.end() || std::ranges::contains(*record.refs_removed, name) ||
        table.metadata.refs.contains(name))
      continue;
    const std::string subject = fmt::format("{} '{}'", ref.type(), name);
    const table::CommitResult commit = with_context("putting back the " + subject, [&] {
      return restore_snapshot(reload_same(table), *expired, name, ref, context).commit;
    });
    if (commit.outcome != table::CommitOutcome::committed)
      throw Error(ErrorKind::io, fmt::format("the {} could not be put back: {}", subject, commit.reason));
    notes.push_back(fmt::format(
        "Put back the {}, which was made just as snapshot {} expired. It is now at {}, with the same rows.",
        subject, expired->id, *commit.snapshot_id));
  }
  return notes;
}

}  // namespace icekeel::maintain
