#include "edit/revert.h"

#include <algorithm>
#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "edit/merge/changes/winners.h"
#include "edit/publish.h"
#include "format/history.h"
#include "format/metadata_columns.h"
#include "rows/digest.h"
#include "rows/read/deletes/delete_files.h"
#include "rows/values.h"
#include "rows/write/ordered_writer.h"
#include "table/upserts.h"

namespace icekeel::edit {
namespace {

using ChangeVisitor = std::function<void(const rows::Batch&, rows::RowChange)>;

/// The batches have the schema's columns and `_row_id`. Without an identity, every change is a delete or an
/// insert.
void visit_changes(const rows::RowDiff& diff, const ChangeVisitor& visit) {
  const auto label = [&](rows::Batch batch, rows::RowChange change, const rows::FileRows&) {
    visit(batch, change);
    return batch;
  };
  diff.read(label, [](const rows::Batch&) {});
}

bool has_any_key(const rows::RowKeys& keys, std::int64_t count, std::span<const std::uint64_t> hashes) {
  return std::ranges::any_of(std::views::iota(std::int64_t{0}, count), [&](std::int64_t row) {
    return std::ranges::binary_search(hashes, hash64(keys[row]));
  });
}

void check_revertible(const table::Table& table, const Snapshot& snapshot) {
  if (!std::ranges::contains(ancestors(table.metadata, table.head()), &snapshot)) {
    throw Error(ErrorKind::usage,
                fmt::format("snapshot {} is not in the history of {}", snapshot.id, table.branch),
                "`icekeel inspect TABLE history` lists that history.");
  }
  if (table.metadata.find_snapshot(snapshot.parent_id) == nullptr && !could_be_first(snapshot)) {
    throw Error(ErrorKind::not_found,
                fmt::format("the snapshot before {} has expired, so what that commit changed is unknown",
                            snapshot.id),
                "`icekeel quarantine list` shows whether the expired snapshot can still be restored.");
  }
}

}  // namespace

PlannedRevert::PlannedRevert(const table::Table& table, const Snapshot& snapshot,
                             const std::vector<int>& key_ids, const Resources& resources)
    : table_(table),
      snapshot_(snapshot),
      key_ids_(key_ids),
      resources_(resources),
      schema_(table.metadata.current_schema()),
      written_(schema_) {
  check_revertible(table, snapshot);
  if (snapshot.operation == Operation::replace) return;
  if (table.metadata.format_version > 2) written_.fields.append_range(lineage_columns());
  rows::RowSides sides =
      rows::find_commit_rows(table, table.metadata.find_snapshot(snapshot.parent_id), snapshot, resources);
  for (const rows::FileRows& file : sides[0]) {
    emptied_partitions_.emplace(file.data.spec_id, file.data.file.partition);
    rows::merge_traits(traits_, rows::read_traits(table, file.data.file));
  }
  for (const rows::FileRows& file : sides[1]) added_paths_.insert(file.data.file.path);
  changes_.emplace(table, std::move(sides), schema_, rows::RowIdentity{}, resources);
  read_changes([&](const rows::Batch& batch, rows::RowChange change) {
    if (change == rows::RowChange::remove) return void(deleted_rows_ += batch.rows);
    inserted_.append_range(rows::hash_rows(schema_.fields, batch));
    // A growing vector may hold three times its size for a moment.
    if (std::ssize(inserted_) * 3 * std::int64_t{sizeof(Hash128)} > resources.memory_bytes) {
      throw Error(ErrorKind::invalid, "the commit inserted more rows than --memory has room to look for",
                  "Raise --memory to 48 bytes for each row, or use `icekeel rollback`.");
    }
  });
  std::ranges::sort(inserted_);

  const std::vector<LaterCommit> later = commits_after(table, table.head(), snapshot.id);
  conflicts_ = find_conflicts(table, later);
  if (!conflicts_.empty()) return;
  targets_.emplace(table, table.branch, search(later), resources);
  if (targets_->rows() != rows_to_delete()) {
    fail_invalid("only {} of the {} that the commit inserted are still there, and no later commit says why",
                 targets_->rows(), counted(rows_to_delete(), "row"));
  }
}

void PlannedRevert::read_changes(const ChangeVisitor& visit) const {
  visit_changes(*changes_, visit);
}

std::vector<PlannedRevert::LaterCommit> PlannedRevert::commits_after(const table::Table& table,
                                                                     const Snapshot* head,
                                                                     std::int64_t id) const {
  std::vector<LaterCommit> later;
  for (const Snapshot* commit : ancestors(table.metadata, head)) {
    if (commit->id == id) break;
    check_cancelled();
    const Snapshot* parent = table.metadata.find_snapshot(commit->parent_id);
    later.push_back({commit, table::find_file_changes(table, parent, *commit, resources_.workers)});
  }
  std::ranges::reverse(later);
  return later;
}

/// A key is whatever the user, the schema, a merge or an equality delete has taken for one.
PlannedRevert::RestoredKeys PlannedRevert::restored_keys(std::span<const LaterCommit> later) const {
  RestoredKeys keys;
  if (deleted_rows_ == 0 || later.empty()) return keys;
  const auto add = [&](std::vector<int> ids) {
    std::ranges::sort(ids);
    if (!ids.empty() &&
        std::ranges::all_of(ids, [&](int id) { return path_to_field(schema_.fields, id).has_value(); }))
      keys.try_emplace(std::move(ids));
  };
  add(key_ids_);
  add(schema_.identifier_field_ids);
  const auto add_merge_keys = [&](const Snapshot& commit) {
    std::vector<int> merged_on;
    for (const std::string& id : split(find_property(commit.summary, merge_keys_key).value_or(""), ','))
      merged_on.push_back(static_cast<int>(parse_integer(id).value_or(-1)));
    add(std::move(merged_on));
  };
  add_merge_keys(snapshot_);
  for (const LaterCommit& commit : later) {
    add_merge_keys(*commit.snapshot);
    for (const table::PlacedFile& placed : commit.files.added)
      add(placed.file.details.equality_ids.value_or(std::vector<int>()));
  }
  if (keys.empty()) return keys;
  read_changes([&](const rows::Batch& batch, rows::RowChange change) {
    if (change != rows::RowChange::remove) return;
    for (auto& [ids, hashes] : keys) {
      const rows::RowKeys own = keys_in(schema_.fields, batch, ids);
      for (std::int64_t row = 0; row < batch.rows; ++row) hashes.push_back(hash64(own[row]));
    }
  });
  for (std::vector<std::uint64_t>& hashes : std::views::values(keys)) std::ranges::sort(hashes);
  return keys;
}

std::string PlannedRevert::conflict_with(const table::Table& table, const LaterCommit& later,
                                         const RestoredKeys& keys) const {
  const Snapshot& commit = *later.snapshot;
  if (find_property(commit.summary, reverted_key) == std::to_string(snapshot_.id))
    return "has already reverted it";
  if (commit.operation == Operation::replace) return {};
  const bool overwrites = find_property(commit.summary, "replace-partitions") == "true" ||
                          find_property(commit.summary, replacing_write_key) == "load --overwrite";
  for (const table::PlacedFile& placed : later.files.added) {
    if (overwrites && deleted_rows_ > 0 &&
        emptied_partitions_.contains({placed.spec_id, placed.file.partition}))
      return "overwrote a partition that it deleted rows from";
    if (placed.file.content != FileContent::equality_deletes) continue;
    const rows::EqualityColumns columns = rows::equality_columns(table.metadata, placed.file);
    const auto restored = keys.find(columns.ids);
    const auto misses = [&](const rows::RowKeys& deleted, std::int64_t count) {
      return !has_any_key(deleted, count, restored->second);
    };
    if (restored != keys.end() && !rows::for_each_deleted_keys(table, placed.file, columns, misses))
      return "deleted or replaced a key whose row it deleted";
  }

  rows::RowSides sides =
      rows::find_commit_rows(table, table.metadata.find_snapshot(commit.parent_id), commit, resources_);
  if (keys.empty() && (inserted_.empty() || sides[0].empty())) return {};
  const auto is_ours = [&](const Hash128& row) { return std::ranges::binary_search(inserted_, row); };
  // An overwrite writes its rows anew, even those that equal the rows which it replaces.
  if (overwrites && !inserted_.empty()) {
    bool has_ours = false;
    rows::RowSides removed;
    for (const rows::FileRows& file : sides[0])
      removed[0].emplace_back(file.data).skipped.add_all(file.skipped);
    visit_changes(
        {table, std::move(removed), schema_, {}, resources_}, [&](const rows::Batch& batch, rows::RowChange) {
          has_ours = has_ours || std::ranges::any_of(rows::hash_rows(schema_.fields, batch), is_ours);
        });
    if (has_ours) return "overwrote rows that it wrote";
  }
  std::string reason;
  visit_changes({table, std::move(sides), schema_, {}, resources_}, [&](const rows::Batch& batch,
                                                                        rows::RowChange change) {
    if (change == rows::RowChange::remove) {
      if (std::ranges::any_of(rows::hash_rows(schema_.fields, batch), is_ours))
        reason = "changed rows that it wrote";
      return;
    }
    for (const auto& [ids, hashes] : keys) {
      if (reason.empty() && has_any_key(keys_in(schema_.fields, batch, ids), batch.rows, hashes))
        reason = "wrote a key whose row it deleted";
    }
  });
  return reason;
}

std::vector<RevertConflict> PlannedRevert::find_conflicts(const table::Table& table,
                                                          std::span<const LaterCommit> later) const {
  const RestoredKeys keys = restored_keys(later);
  // A commit and its own revert cancel, so commits can be reverted one by one, from the newest.
  std::set<std::int64_t> cancelled;
  for (const LaterCommit& commit : std::views::reverse(later)) {
    const auto undone = parse_integer(find_property(commit.snapshot->summary, reverted_key).value_or(""));
    const auto is_undone = [&](const LaterCommit& other) { return other.snapshot->id == undone; };
    if (!cancelled.contains(commit.snapshot->id) && std::ranges::any_of(later, is_undone))
      cancelled.insert({commit.snapshot->id, *undone});
  }
  std::vector<RevertConflict> conflicts;
  for (const LaterCommit& commit : later) {
    check_cancelled();
    if (cancelled.contains(commit.snapshot->id)) continue;
    if (std::string reason = conflict_with(table, commit, keys); !reason.empty())
      conflicts.push_back({commit.snapshot, std::move(reason)});
  }
  return conflicts;
}

/// The rows are in the commit's own files, or in those of a later commit that rewrote or restored them. Equal
/// rows cannot be told apart, so any of them may go.
RowSearch PlannedRevert::search(std::span<const LaterCommit> later) {
  if (inserted_.empty()) return {.filter = {.test = Test::never}};
  const auto may_hold = [this](const table::PlacedFile& placed) {
    return added_paths_.contains(placed.file.path);
  };
  for (const LaterCommit& commit : later) {
    if (std::ranges::none_of(commit.files.removed, may_hold) &&
        !commit.snapshot->summary.contains(reverted_key))
      continue;
    for (const table::PlacedFile& placed : commit.files.added) added_paths_.insert(placed.file.path);
  }
  const auto refine = [this](const table::PlacedFile&, const rows::Batch& batch, rows::RowMask& mask) {
    const std::vector<Hash128> hashes = rows::hash_rows(schema_.fields, batch);
    const MutexLock lock(mutex_);
    found_.resize(inserted_.size());
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      const auto equal = std::ranges::equal_range(inserted_, hashes[row]);
      mask[row] = !equal.empty() && found_[equal.begin() - inserted_.begin()]++ < equal.size() ? 1 : 0;
    }
  };
  return {.refine = refine, .refine_columns = schema_.fields, .may_hold = may_hold};
}

RowChangeResult PlannedRevert::commit() {
  RowChangeRules rules = row_change_rules(table_, "delete", {table_.branch});
  rules.is_serializable = false;
  table::NewFiles files(table_);
  table::SnapshotChange change = write_row_change(*targets_, rules, /*update=*/{}, files);

  rows::OrderedWriter writer(table_, files, written_, resources_,
                             table::spec_for_new_rows(table_, table_.head()), traits_);
  read_changes([&](rows::Batch batch, rows::RowChange kind) {
    if (kind != rows::RowChange::remove) return;
    // A restored row keeps its id, and counts as updated by this commit.
    batch.columns.push_back(rows::repeated({.kind = TypeKind::int64}, {}, batch.rows));
    batch.columns.resize(written_.fields.size());
    writer.write(batch);
  });
  std::int64_t missing = deleted_rows_;
  for (table::PlacedFile& placed : writer.finish()) {
    missing -= placed.file.record_count;
    change.added.push_back(std::move(placed));
  }
  if (missing != 0) fail_invalid("the new files are out by {} rows", missing);

  change.summary[reverted_key] = std::to_string(snapshot_.id);
  change.summary[replacing_write_key] = "revert";
  change.find_conflict = [this, of_files = change.find_conflict](const table::Table& current,
                                                                 const Snapshot* head) {
    if (auto conflict = of_files(current, head)) return conflict;
    const auto found = find_conflicts(current, commits_after(current, head, targets_->snapshot()->id));
    return found.empty() ? std::nullopt : std::optional("another writer " + found.front().reason);
  };
  RowChangeResult result = commit_row_change(*targets_, std::move(change), files, resources_);
  result.rows_inserted = deleted_rows_;
  return result;
}

}  // namespace icekeel::edit
