#pragma once

#include "engine/engine.h"
#include "table/history/cursors.h"
#include "verify/changes/changelog.h"

namespace icekeel::engine {

/// Which of a table's row changes to read.
struct ChangelogRequest {
  std::string table;
  /// Empty means the cursor's position, or else the start of the table's history.
  std::string since;
  /// Empty means the head of the cursor's branch, or of main.
  std::string until;
  std::vector<std::string> keys;
  bool is_net = false;
  std::string cursor;
};

/// A range of a table's commits, checked to be complete. The engine must outlive it.
class Changelog {
 public:
  Changelog(const Engine& engine, const ChangelogRequest& request);
  Changelog(const Changelog&) = delete;
  Changelog& operator=(const Changelog&) = delete;

  const table::Table& table() const { return table_; }
  const verify::ChangeRange& range() const { return range_; }
  /// A name for these changes in a folder, without its ending. The range must have a commit.
  std::string file_name() const;
  std::vector<Field> columns() const { return verify::columns_of_changelog(options_.schema); }

  void read(const std::function<void(const rows::Batch&)>& consume) const;

  /// Call this once the output is safe. It does nothing without a cursor, or in a dry run. Throws if the
  /// cursor did not move, and the next run then gives these changes again.
  void move_cursor(bool has_output) const;

 private:
  const Engine& engine_;
  table::Table table_;
  verify::ChangeRange range_;
  verify::ChangelogOptions options_;
  /// Where the cursor is to be afterwards. Absent if it is there already, or there is none.
  std::optional<table::Cursor> next_;
  /// Where the reader's last output ended. Zero is the start of the table.
  std::int64_t output_start_id_ = 0;
};

}  // namespace icekeel::engine
