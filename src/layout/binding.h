#pragma once

// Binds the scans of a workload to a table's schema.

#include "layout/workload.h"

namespace icekeel::layout {

/// Gives a value of the column for a constant that the log lacks: that of the row with this random number.
using ValueDraw = std::function<std::optional<Value>(int field_id, std::uint64_t number)>;

/// A scan's filter, as an engine would hand it to Iceberg.
struct BoundScan {
  /// It has no opaque terms.
  Predicate filter;
  /// The field ids that it can prune by, and those of them that are compared with the time of the query.
  std::set<int> columns;
  std::set<int> recent_columns;
  /// Why terms on the table's columns prune nothing.
  std::set<std::string_view> ignored;
};

/// Without `draw`, a term with an unknown constant is left out of the filter. `number` must differ from scan
/// to scan. A time that was within three months of the query's own is moved on to `now_ms`, as the dashboard
/// that wrote it would move it.
BoundScan bind_scan(const TableScan& scan, const Schema& schema, std::int64_t now_ms,
                    const ValueDraw& draw = {}, std::uint64_t number = 0);

/// By field id: the share of the scans that filter on the column.
std::map<int, double> filter_shares(std::span<const TableScan> scans, const Schema& schema);

/// The kind of a query, such as "day (recent), user_id (look-up)". It holds no literal.
std::string describe_shape(const BoundScan& scan, const Schema& schema);

}  // namespace icekeel::layout
