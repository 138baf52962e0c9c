#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/units.h"

namespace icekeel::policy {

/// A compaction strategy, as in Spark's `rewrite_data_files`. `layout` follows the table's stored layout.
enum class Strategy : std::uint8_t { binpack, sort, zorder, layout };

/// The options of a compaction, other than its thresholds. Names and defaults are those of Spark's
/// `rewrite_data_files`.
struct CompactOptions {
  Strategy strategy = Strategy::binpack;
  /// The terms of an ORDER BY; for `zorder`, a list of columns. Empty means the table's sort order.
  std::string sort_order;
  /// A SQL filter. It selects whole files: those that might hold a matching row.
  std::string where;
  bool rewrites_all = false;
  /// A Parquet codec. Empty means the table's codec.
  std::string compression;
  /// Row groups of at least this size with no deleted rows are copied without decoding. Absent disables
  /// copying.
  std::optional<std::int64_t> copy_bytes = 8 * mib;
  /// More than one enables partial progress: committed groups stay even if later groups fail.
  std::int64_t max_commits = 1;
  /// The strategy was not asked for, but follows from the table's sort order or layout. Input files are then
  /// selected as for a bin-pack, or as far as new data has disturbed the layout.
  bool is_default_sort = false;
  /// For a sort by the table's sort order: the id of that order when the step was planned.
  std::optional<int> sort_order_id;
  /// For `layout`: the id of the table's layout when the step was planned.
  std::string layout_id;
};

}  // namespace icekeel::policy
