#pragma once

// The second half of a delete, update or upsert: writing the change, and committing it.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "edit/rows/targets.h"
#include "table/write/snapshot_change.h"

namespace icekeel::edit {

enum class WriteMode : std::uint8_t { copy_on_write, merge_on_read };

/// "copy-on-write" or "merge-on-read".
std::string_view to_string(WriteMode mode);
/// Throws a usage error.
WriteMode parse_write_mode(std::string_view text);

struct RowChangeOptions {
  std::string branch{main_branch};
  /// By default the table's `write.delete.mode`, `write.update.mode` or `write.merge.mode`.
  std::optional<WriteMode> mode;
};

struct RowChangeRules {
  WriteMode mode = WriteMode::copy_on_write;
  bool is_serializable = true;
};

/// By the table's properties for `command`, which is "delete", "update" or "merge". Throws if the table
/// cannot be changed so, so call it before the search.
RowChangeRules row_change_rules(const table::Table& table, std::string_view command,
                                const RowChangeOptions& options);

/// Gives the new values of some target rows, as the table's columns. Called from many threads.
using RowUpdater = std::function<rows::Batch(const rows::Batch& rows)>;

/// With no files yet. It checks for conflicts through `targets`, which must outlive it.
table::SnapshotChange change_to(const Targets& targets, const RowChangeRules& rules);
/// With the files that take the targets out, and that put updated rows in their place if there is an
/// `update`.
table::SnapshotChange write_row_change(const Targets& targets, const RowChangeRules& rules,
                                       const RowUpdater& update, table::NewFiles& files);

struct RowChangeResult {
  table::CommitResult commit;
  /// Deleted or updated.
  std::int64_t rows_changed = 0;
  std::int64_t rows_inserted = 0;
  std::int64_t data_files_added = 0;
  std::int64_t data_files_removed = 0;
  std::int64_t delete_files_added = 0;
  std::int64_t delete_files_removed = 0;
};

/// Names the operation by what it adds. A change with no files commits nothing.
RowChangeResult commit_row_change(const Targets& targets, table::SnapshotChange change,
                                  table::NewFiles& files, const Resources& resources);

}  // namespace icekeel::edit
