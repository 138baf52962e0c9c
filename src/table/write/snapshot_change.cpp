#include "table/write/snapshot_change.h"

#include <algorithm>
#include <cassert>
#include <ranges>

#include "base/random.h"
#include "format/json/json_writers.h"
#include "table/statistics.h"
#include "table/upserts.h"
#include "table/write/carry_forward.h"
#include "table/write/inherited_manifests.h"
#include "table/write/listed_snapshot.h"
#include "table/write/manifest_series.h"

namespace icekeel::table {
namespace {

void check_addable(const TableMetadata& table, const PlacedFile& placed) {
  const ContentFile& file = placed.file;
  if (table.find_spec(placed.spec_id) == nullptr)
    fail_invalid("{} is under the partition spec {}, which the table lacks", file.path, placed.spec_id);
  if (file.content == FileContent::position_deletes && !file.is_deletion_vector() && table.format_version > 2)
    fail_invalid("{} is a position delete file, and format version 3 takes only deletion vectors", file.path);
  if (file.content == FileContent::equality_deletes &&
      file.details.equality_ids.value_or(std::vector<int>{}).empty())
    fail_invalid("{} is an equality delete file that names no column", file.path);
  if (placed.sequence_number &&
      (*placed.sequence_number < 0 || *placed.sequence_number > highest_sequence_number(table)))
    fail_invalid("{} has the sequence number {}, which the table has not reached", file.path,
                 *placed.sequence_number);
}

/// Added files inherit their sequence numbers and row ids, so every attempt can reuse these manifests.
std::vector<ManifestFile> write_added(const TableMetadata& table, const std::vector<PlacedFile>& added,
                                      std::int64_t snapshot_id, NewFiles& files) {
  std::map<std::pair<ManifestContent, int>, std::vector<const PlacedFile*>> groups;
  for (const PlacedFile& placed : added) {
    check_addable(table, placed);
    const bool is_data = placed.file.content == FileContent::data;
    groups[{is_data ? ManifestContent::data : ManifestContent::deletes, placed.spec_id}].push_back(&placed);
  }
  std::vector<ManifestFile> manifests;
  for (const auto& [group, members] : groups) {
    ManifestSeries series(table, *table.find_spec(group.second), group.first, files);
    for (const PlacedFile* placed : members) {
      ContentFile file = placed->file;
      file.first_row_id.reset();
      series.add({.snapshot_id = snapshot_id, .sequence_number = placed->sequence_number}, file);
    }
    manifests.append_range(series.finish());
  }
  return manifests;
}

/// Builds the same change on whatever head each attempt finds.
class SnapshotBuilder {
 public:
  SnapshotBuilder(const Table& base, const SnapshotChange& change, NewFiles& files,
                  const Resources& resources)
      : base_(base.metadata),
        change_(change),
        files_(files),
        receipt_id_(resources.receipt ? resources.receipt->receipt_id : ""),
        id_(unused_snapshot_id(base_)),
        inherited_(change, id_, files, resources.workers),
        added_(write_added(base_, change.added, id_, files)) {}

  Proposal propose(const Table& current, std::int64_t now_ms) {
    files_.discard(list_);
    const TableMetadata& table = current.metadata;
    if (auto conflict = find_table_conflict(table)) return {.conflict = std::move(conflict)};
    const auto found = table.refs.find(change_.branch);
    SnapshotRef ref = found == table.refs.end() ? SnapshotRef{} : found->second;
    const Snapshot* head =
        found == table.refs.end() ? table.current_snapshot() : table.find_snapshot(ref.snapshot_id);
    if (!ref.is_branch) {
      throw Error(ErrorKind::usage,
                  fmt::format("'{}' is a tag, and only a branch takes commits", change_.branch),
                  "Make a branch at the tag with `icekeel ref`.");
    }
    if (found != table.refs.end() && head == nullptr)
      fail_invalid("the head of the branch '{}' is not among the snapshots", change_.branch);
    if (change_.find_conflict) {
      if (auto conflict = change_.find_conflict(current, head)) return {.conflict = std::move(conflict)};
    }
    if (change_.deletes_now) take_deletes(change_.deletes_now());
    Inheritance inheritance = inherited_.inherit(current, head);
    if (inheritance.conflict) return {.conflict = std::move(inheritance.conflict)};
    ref.snapshot_id = id_;
    Snapshot snapshot = build(table, head, std::move(inheritance), now_ms);
    Proposal proposal;
    if (const auto upsert = newest_removed_upsert(table))
      proposal.updates.emplace_back(SetProperties{upsert_record(*upsert)});
    if (change_.updates_with) proposal.updates.append_range(change_.updates_with(snapshot));
    for (const TableUpdate& update : proposal.updates) {
      if (const auto* set = std::get_if<SetCurrentSchema>(&update)) snapshot.schema_id = set->schema_id;
    }
    proposal.updates.emplace_back(AddSnapshot{std::move(snapshot)});
    proposal.updates.emplace_back(SetSnapshotRef{change_.branch, ref});
    if (head != nullptr && keeps_rows()) {
      if (auto file = carried_statistics(table, *head, id_))
        proposal.updates.emplace_back(SetStatistics{*std::move(file)});
    }
    return proposal;
  }

  void discard_all() {
    files_.discard(list_);
    inherited_.discard_all();
    for (const ManifestFile& manifest : added_) files_.discard(manifest.path);
    for (const ManifestFile& manifest : added_deletes_) files_.discard(manifest.path);
    for (const ManifestFile& manifest : change_.new_manifests) files_.discard(manifest.path);
  }

 private:
  bool keeps_rows() const { return change_.keeps_rows || change_.operation == Operation::replace; }

  /// Equality deletes may be the only evidence of an upserting sink, so their removal is recorded in the
  /// table's properties.
  std::optional<LastUpsert> newest_removed_upsert(const TableMetadata& table) const {
    const std::optional<LastUpsert> recorded = recorded_upsert(table);
    std::optional<LastUpsert> newest = recorded;
    for (const auto* removed : {&change_.removed, &deletes_.removed}) {
      for (const PlacedFile& placed : *removed) {
        const LastUpsert upsert{placed.spec_id, placed.sequence_number.value_or(0)};
        if (placed.file.content == FileContent::equality_deletes &&
            (!newest || is_later(table, upsert, *newest)))
          newest = upsert;
      }
    }
    return newest == recorded ? std::nullopt : newest;
  }

  void take_deletes(DeleteChange deletes) {
    for (const ManifestFile& stale : std::exchange(added_deletes_, {})) files_.discard(stale.path);
    inherited_.set_deletes(deletes);
    added_deletes_ = write_added(base_, deletes.added, id_, files_);
    deletes_ = std::move(deletes);
  }

  std::optional<std::string> find_table_conflict(const TableMetadata& table) const {
    if (base_.refs.contains(change_.branch) && !table.refs.contains(change_.branch))
      return fmt::format("another writer dropped the branch '{}'", change_.branch);
    for (const ManifestFile& manifest : added_) {
      // An expiry may remove a spec that no file uses yet, and its id may then be given to another.
      const PartitionSpec* spec = table.find_spec(manifest.spec_id);
      if (spec == nullptr ? !change_.adds_spec : !same_fields(*spec, *base_.find_spec(manifest.spec_id)))
        return fmt::format("another writer removed the partition spec {}", manifest.spec_id);
      // `alter --rewrite` has moved the table's rows to a new spec, and these rows would stay under the old
      // one.
      const auto upsert = recorded_upsert(table);
      if (!change_.adds_spec && manifest.content == ManifestContent::data && upsert &&
          upsert != recorded_upsert(base_) && upsert->spec_id == table.default_spec_id &&
          table.default_spec_id != base_.default_spec_id && !reaches_spec(table, *upsert, manifest.spec_id))
        return "another writer changed the partitioning of this upserted table";
    }
    return std::nullopt;
  }

  Snapshot build(const TableMetadata& table, const Snapshot* head, Inheritance inheritance,
                 std::int64_t now_ms) {
    list_ = files_.metadata_location(fmt::format("snap-{}-{}-{}.avro", id_, ++attempt_, random_uuid()));
    Snapshot snapshot{.id = id_,
                      .parent_id = head == nullptr ? std::nullopt : std::optional(head->id),
                      .timestamp_ms = now_ms,
                      .manifest_list = list_,
                      .operation = change_.operation,
                      .schema_id = table.current_schema_id};
    std::vector<ManifestFile> manifests = added_;
    manifests.append_range(added_deletes_);
    manifests.append_range(std::views::as_rvalue(inheritance.manifests));
    std::ranges::stable_sort(manifests, {}, &ManifestFile::content);
    number_snapshot(table, snapshot, manifests);
    files_.write(list_, write_manifest_list(table, snapshot, manifests));

    for (const PlacedFile& placed : change_.added) inheritance.counts.add(placed.spec_id, placed.file);
    for (const PlacedFile& placed : deletes_.added) inheritance.counts.add(placed.spec_id, placed.file);
    snapshot.summary = inheritance.counts.summary(head);
    snapshot.summary["manifests-created"] = std::to_string(std::ssize(manifests) - inheritance.kept);
    snapshot.summary["manifests-kept"] = std::to_string(inheritance.kept);
    snapshot.summary["manifests-replaced"] = std::to_string(inheritance.replaced);
    if (head != nullptr && keeps_rows()) snapshot.summary.merge(head_summary_keys(*head));
    if (const auto changed_ms =
            change_.operation == Operation::replace ? rows_changed_ms(table, head) : std::nullopt)
      snapshot.summary[rows_changed_summary_key] = std::to_string(*changed_ms);
    if (!receipt_id_.empty()) snapshot.summary[receipt_summary_key] = receipt_id_;
    if (change_.forgets_bounds) snapshot.summary[erased_summary_key] = "true";
    for (const auto& [key, value] : change_.summary) snapshot.summary[key] = value;
    for (const auto& [key, value] : deletes_.summary) snapshot.summary[key] = value;
    return snapshot;
  }

  const TableMetadata& base_;
  const SnapshotChange& change_;
  NewFiles& files_;
  std::string receipt_id_;
  std::int64_t id_;
  InheritedManifests inherited_;
  std::vector<ManifestFile> added_;
  // The deletes of the last attempt.
  DeleteChange deletes_;
  std::vector<ManifestFile> added_deletes_;
  std::string list_;
  int attempt_ = 0;
};

}  // namespace

CommitResult commit_snapshot(const Table& base, const SnapshotChange& change, NewFiles& files,
                             const Resources& resources) {
  check_writable(base);
  // The rewritten manifests hold row values, as bounds, so they keep the original's encryption.
  if (!change.removed.empty() && change.removed.front().manifest)
    files.keep_encryption_of(*change.removed.front().manifest);
  SnapshotBuilder builder(base, change, files, resources);
  CommitResult result = commit_updates(base, std::bind_front(&SnapshotBuilder::propose, &builder), resources);
  assert((result.outcome != CommitOutcome::rejected || !result.snapshot_id) &&
         "no snapshot names discarded files");
  result.outcome == CommitOutcome::rejected ? builder.discard_all() : files.keep_all();
  return result;
}

}  // namespace icekeel::table
