#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/units.h"

namespace icekeel::policy {

enum class Strategy : std::uint8_t { binpack, sort, zorder };

/// What a compaction is told beyond its thresholds. Names and defaults are those of Spark's
/// `rewrite_data_files`.
struct CompactOptions {
  Strategy strategy = Strategy::binpack;
  /// As in ORDER BY; for `zorder`, columns. Empty means the table's own order.
  std::string sort_order;
  /// A condition. It chooses whole files: those that might hold a matching row.
  std::string where;
  bool rewrites_all = false;
  /// A Parquet codec. Empty means the table's.
  std::string compression;
  /// Clean row groups of at least this size are copied as bytes. Nothing means never.
  std::optional<std::int64_t> copy_bytes = 8 * mib;
  /// More than one is partial progress: what has been committed stays, whatever becomes of the rest.
  std::int64_t max_commits = 1;
  /// Nobody chose the strategy, and it is `sort` because the table has an order. Files are then chosen as a
  /// bin-pack chooses them.
  bool is_default_sort = false;
  /// For a sort by the table's own order: its id when the step was planned.
  std::optional<int> sort_order_id;
};

}  // namespace icekeel::policy
