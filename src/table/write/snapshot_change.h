#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "table/placed_file.h"
#include "table/write/commit.h"
#include "table/write/new_files.h"

namespace icekeel::table {

/// Delete files and deletion vectors to add and remove, with their summary keys.
struct DeleteChange {
  std::vector<PlacedFile> added;
  std::vector<PlacedFile> removed;
  Properties summary;
};

/// One new snapshot, as the files that it adds and removes.
struct SnapshotChange {
  Operation operation = Operation::append;
  /// The change alters no row, although its operation is not `replace`. Like a `replace`, it then keeps its
  /// parent's statistics, and the summary keys that engines read from the head.
  bool keeps_rows = false;
  /// `updates_with` adds the spec that the new files are under. The base table must already have it.
  bool adds_spec = false;
  /// The DELETED entries of the removed files get no bounds, since those are values of their rows.
  bool forgets_bounds = false;
  /// A branch that does not exist yet starts from main.
  std::string branch{main_branch};
  /// Data files, delete files and vectors, under any of the table's specs.
  std::vector<PlacedFile> added;
  /// Each file must be live at the branch's head on every attempt, or the commit is rejected. A deletion
  /// vector is identified by its path and offset. The vectors of a removed data file are removed too, whether
  /// or not they are listed here.
  std::vector<PlacedFile> removed;
  /// Manifests of the head that are replaced by `new_manifests`, which hold the same live entries as
  /// EXISTING. Each must still be at the head, or the commit is rejected. Such a change adds and removes no
  /// file.
  std::vector<ManifestFile> old_manifests;
  std::vector<ManifestFile> new_manifests;
  /// Summary keys in addition to the counts and totals, which are computed.
  Properties summary;
  /// Called on every attempt with the table as it now is, and the branch's head, which may be null. It
  /// returns why the change can no longer be made, or nothing.
  std::function<std::optional<std::string>(const Table& current, const Snapshot* head)> find_conflict;
  /// Called on every attempt that finds no conflict, to get more deletes that depend on that head. The
  /// filtered data manifests are still reused across attempts.
  std::function<DeleteChange()> deletes_now;
  /// Called on every such attempt with the new snapshot, to get other updates to commit with it. If those
  /// updates set the current schema, the snapshot records that schema.
  std::function<std::vector<TableUpdate>(const Snapshot& snapshot)> updates_with;
};

/// Commits through `commit_updates`. `base` is the table that the change was planned on. Unless the commit is
/// rejected, `files` keeps the files that the snapshot names.
CommitResult commit_snapshot(const Table& base, const SnapshotChange& change, NewFiles& files,
                             const Resources& resources);

}  // namespace icekeel::table
