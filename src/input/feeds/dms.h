#pragma once

// The files that AWS DMS writes to S3. A change starts with its operation, which a full load may lack; either
// may then have the time of its commit, under a name that the user chose; the row follows.

#include <span>

#include "format/values/types.h"
#include "input/feeds/change.h"
#include "rows/batch.h"

namespace icekeel::input {

/// The columns of a file that are DMS's own. A name is empty if the file has no such column.
struct DmsColumns {
  std::string operation;
  std::string commit_time;

  bool has(std::string_view name) const {
    return !name.empty() && (name == operation || name == commit_time);
  }
};

/// Finds DMS's columns in a file that names its columns. `known` are the table's columns.
DmsColumns dms_columns(const std::vector<std::string>& names, const std::vector<Field>& known);

/// Examines the first line of a CSV file. Returns nothing if the line is a header, and otherwise the file's
/// columns.
std::optional<std::vector<Field>> dms_fields(const std::vector<std::string>& first_line,
                                             std::string_view file, const std::vector<Field>& known);

ChangeKind dms_change(const arrow::Array* operations, std::int64_t row);

/// Computes the feed position of each change in one DMS file.
class DmsPositions {
 public:
  DmsPositions(std::string_view file, const DmsColumns& columns);
  /// `times` are text or timestamps, or null if there are none.
  std::string of(const arrow::Array* times, std::int64_t row, std::int64_t place) const;

 private:
  bool is_full_load_;
  /// From a name such as 20260131-054114250.csv.
  std::optional<std::int64_t> file_time_;
};

}  // namespace icekeel::input
