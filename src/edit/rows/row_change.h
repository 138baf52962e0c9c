#pragma once

// The second half of a delete, update or upsert: writing the change, and committing it.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "edit/rows/targets.h"
#include "table/write/snapshot_change.h"

namespace icekeel::edit {

/// Whether a row-level change rewrites data files or writes delete files.
enum class WriteMode : std::uint8_t { copy_on_write, merge_on_read };

/// "copy-on-write" or "merge-on-read".
std::string_view to_string(WriteMode mode);
/// Throws a usage error.
WriteMode parse_write_mode(std::string_view text);

/// The user's choices for a row-level change.
struct RowChangeOptions {
  std::string branch{main_branch};
  /// By default the table's `write.delete.mode`, `write.update.mode` or `write.merge.mode`.
  std::optional<WriteMode> mode;
};

/// The write mode and isolation level that apply to a row-level change.
struct RowChangeRules {
  WriteMode mode = WriteMode::copy_on_write;
  bool is_serializable = true;
};

/// Reads the table's properties for `command`, which is "delete", "update" or "merge". Throws if the table
/// cannot be changed in that way, so call this before the search.
RowChangeRules row_change_rules(const table::Table& table, std::string_view command,
                                const RowChangeOptions& options);

/// Gives the new values of some target rows, as the table's columns. Called from many threads.
using RowUpdater = std::function<rows::Batch(const rows::Batch& rows)>;

/// Returns a change with no files yet. It checks for conflicts through `targets`, which must outlive it.
table::SnapshotChange change_to(const Targets& targets, const RowChangeRules& rules);
/// Writes the files that delete the target rows and, if there is an `update`, the files with the updated
/// rows. Returns the change that commits them.
table::SnapshotChange write_row_change(const Targets& targets, const RowChangeRules& rules,
                                       const RowUpdater& update, table::NewFiles& files);

/// The outcome of a row-level change, with its counts of rows and files.
struct RowChangeResult {
  table::CommitResult commit;
  /// The rows that were deleted or updated.
  std::int64_t rows_changed = 0;
  std::int64_t rows_inserted = 0;
  std::int64_t data_files_added = 0;
  std::int64_t data_files_removed = 0;
  std::int64_t delete_files_added = 0;
  std::int64_t delete_files_removed = 0;
};

/// Chooses the snapshot's operation from the files that the change adds. A change with no files commits
/// nothing.
RowChangeResult commit_row_change(const Targets& targets, table::SnapshotChange change,
                                  table::NewFiles& files, const Resources& resources);

}  // namespace icekeel::edit
