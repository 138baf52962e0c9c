#pragma once

#include <string>
#include <vector>

#include "base/json/fwd.h"
#include "terminal/page.h"

namespace icekeel::terminal {

/// The columns at these paths of `row`, such as "data_file.file_path", as an object keyed by the paths.
/// Throws a usage error, with a suggestion, if a path starts with no column of the row.
Json pick_columns(const Json& row, const std::vector<std::string>& paths);

/// A value on one line, such as "a=1, b=[2, 3]".
std::string cell_text(const Json& value, bool is_nested = false);

/// Lays out rows as they come. The first thousand set the widths, so memory does not grow with their number.
class RowsText {
 public:
  /// `vertical` gives each value a line of its own, for rows that are too wide for a grid.
  RowsText(Page& page, bool vertical) : page_(page), vertical_(vertical) {}

  void add(const Json& row);
  void finish();

 private:
  void flush();

  Page& page_;
  bool vertical_;
  std::vector<GridColumn> columns_;
  std::vector<GridRow> waiting_;
  bool has_titles_ = false;
  std::size_t rows_ = 0;
};

}  // namespace icekeel::terminal
