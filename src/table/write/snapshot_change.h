#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "table/placed_file.h"
#include "table/write/commit.h"
#include "table/write/new_files.h"

namespace icekeel::table {

/// Delete files and vectors.
struct DeleteChange {
  std::vector<PlacedFile> added;
  std::vector<PlacedFile> removed;
  Properties summary;
};

/// One new snapshot, as the files that it adds and removes.
struct SnapshotChange {
  Operation operation = Operation::append;
  /// It changes no row, though it is no `replace`. Either kind keeps its parent's statistics, and the summary
  /// keys that engines read from the head.
  bool keeps_rows = false;
  /// `updates_with` adds the spec that the new files are under. The base table must already have it.
  bool adds_spec = false;
  /// The DELETED entries of the removed files get no bounds, since those are values of their rows.
  bool forgets_bounds = false;
  /// One that does not exist yet starts from main.
  std::string branch{main_branch};
  /// Data files, delete files and vectors, under any of the table's specs.
  std::vector<PlacedFile> added;
  /// Each must be live at the branch's head on every attempt, or the commit is rejected. A vector is known by
  /// its path and offset. The vectors of a removed data file go with it, named here or not.
  std::vector<PlacedFile> removed;
  /// Manifests of the head that give way to `new_manifests`, which hold the same live entries, as EXISTING.
  /// Each must still be at the head, or the commit is rejected. Such a change adds and removes no file.
  std::vector<ManifestFile> old_manifests;
  std::vector<ManifestFile> new_manifests;
  /// Beside the counts and totals, which are worked out.
  Properties summary;
  /// Called on every attempt with the table as it now is, and the branch's head, which may be null. It
  /// returns why the change can no longer be made, or nothing.
  std::function<std::optional<std::string>(const Table& current, const Snapshot* head)> find_conflict;
  /// Called on every attempt that finds no conflict, for more deletes that depend on that head. The work on
  /// the data manifests still serves every attempt.
  std::function<DeleteChange()> deletes_now;
  /// Called on every such attempt with the new snapshot, for other updates to commit with it. If they set the
  /// current schema, the snapshot has that one.
  std::function<std::vector<TableUpdate>(const Snapshot& snapshot)> updates_with;
};

/// Commits through the one commit loop. `base` is the table that the change was worked out on. Unless the
/// commit is rejected, `files` keeps what the snapshot names.
CommitResult commit_snapshot(const Table& base, const SnapshotChange& change, NewFiles& files,
                             const Resources& resources);

}  // namespace icekeel::table
