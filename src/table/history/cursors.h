#pragma once

// A cursor is a reader's position in a table's history. It is a table property, so expiry sees it in the
// same metadata that it commits against.

#include <optional>
#include <string>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

/// A reader's position, and how far behind it is.
struct Cursor {
  std::string name;
  std::string branch{main_branch};
  /// The last snapshot that the reader has read. Absent if the branch had none.
  std::optional<std::int64_t> snapshot_id;
  /// Where the reader's last output ended, if the cursor has since moved over commits that gave none.
  /// Zero is the start.
  std::optional<std::int64_t> output_end_id;
  std::optional<std::int64_t> moved_ms;

  /// False if the property is damaged, or from a later release.
  bool is_readable = true;
  /// Why the reader cannot go on from here; empty if it can.
  std::string problem;
  /// The later commits that may have changed rows, and when the first of them was made.
  std::int64_t unread_commits = 0;
  std::optional<std::int64_t> unread_since_ms;
};

std::string cursor_key(std::string_view name);
std::string format_cursor(const Cursor& cursor);

/// By name.
std::vector<Cursor> read_cursors(const TableMetadata& table);
std::optional<Cursor> find_cursor(const TableMetadata& table, std::string_view name);

/// The cursor's own snapshot, and those after it on its branch. An unreadable cursor may need any snapshot.
std::vector<const Snapshot*> snapshots_needed_by(const TableMetadata& table, const Cursor& cursor);

}  // namespace icekeel::table
