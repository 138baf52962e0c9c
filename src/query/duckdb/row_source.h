#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::query {

/// Returns batches of any size, and then nothing at the end. Not thread-safe.
using BatchCursor = std::function<std::optional<rows::Batch>()>;

/// One pass over a source.
struct SourcePass {
  int max_threads = 1;
  /// Called by each thread that takes part. Between them, the cursors give each row once.
  std::function<BatchCursor()> open_cursor;
};

/// Rows that a query can select from.
struct RowSource {
  std::vector<Field> columns;
  /// An estimate of the row count, for ordering joins.
  std::optional<std::int64_t> rows;
  /// Called each time that the query scans the source, with the indexes of the columns that its batches must
  /// have.
  std::function<SourcePass(const std::vector<std::size_t>& columns)> start;
};

}  // namespace icekeel::query
