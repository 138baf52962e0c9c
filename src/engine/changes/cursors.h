#pragma once

// Changes to the cursors of a table's readers.

#include "engine/changes/change.h"
#include "table/history/cursors.h"

namespace icekeel::engine {

/// Names one cursor, and where it is to be.
struct CursorRequest {
  std::string table;
  std::string name;
  /// Empty means the head of the cursor's branch.
  std::string to;
};

ChangeResult set_cursor(const Engine& engine, const CursorRequest& request, const Approver& approve);
ChangeResult drop_cursor(const Engine& engine, const CursorRequest& request, const Approver& approve);

/// Throws unless a cursor of this name could be stored in the table.
void check_can_keep_cursor(const table::Table& table, const std::string& name);

/// The branch that a cursor follows once it is at `ref`: that one if it names a branch, and otherwise the one
/// that the cursor has followed so far.
std::string cursor_branch(const TableMetadata& table, const std::string& name, const std::string& ref);

/// Stores the cursor, unless another run has moved it since `table` was loaded.
table::CommitResult commit_cursor(const Engine& engine, const table::Table& table, table::Cursor cursor);

/// A cursor as `--json` shows it.
Json cursor_json(const TableMetadata& table, const table::Cursor& cursor, std::int64_t now_ms);

}  // namespace icekeel::engine
