#pragma once

// Rows as bytes that compare in the order wanted.

#include <functional>
#include <vector>

#include "format/metadata.h"
#include "rows/batch.h"
#include "table/stored_layout.h"

namespace icekeel::rows {

/// Gives a binary array, with a key for each row of a batch. Safe from many threads.
using KeyMaker = std::function<ArrayPtr(const Batch&)>;

/// As Iceberg orders values: -0.0 before 0.0, and NaN last. The batches have the fields of `schema`, which
/// must outlive the result.
KeyMaker sort_keys(const SortOrder& order, const Schema& schema);

/// One column of a Z-order.
struct ZColumn {
  int field_id = 0;
  /// The range of the column's values, if known. Each column is scaled to its range, so that a column of
  /// small numbers has as much weight as a column of large numbers.
  Value least;
  Value greatest;
};

/// The bits of the columns, interleaved.
KeyMaker zorder_keys(const std::vector<ZColumn>& columns, const Schema& schema);

/// The number of each row's leaf in a layout's tree, as two bytes. The arguments must outlive the result.
KeyMaker leaf_keys(std::span<const table::Cut> cuts, const Schema& schema);
/// Adds to `rows_by_leaf` the rows of keys that start as those of `leaf_keys` do.
void count_leaves(const arrow::Array& keys, std::span<std::int64_t> rows_by_leaf);

/// Returns keys that sort by `first`, and then by `second`.
KeyMaker chained_keys(KeyMaker first, KeyMaker second);

}  // namespace icekeel::rows
