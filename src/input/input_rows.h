#pragma once

#include <limits>

#include "input/feeds/change.h"
#include "rows/batch.h"

namespace icekeel::input {

constexpr std::int64_t no_field = std::numeric_limits<int>::max();

/// A batch of rows from one input, with each row's origin.
struct InputRows {
  rows::Batch batch;
  std::size_t input = 0;
  /// Each row's line; or, in Parquet, its number.
  std::vector<std::int64_t> places;
  /// For each row, the id of a field that the row omits rather than setting it to null, or `no_field`.
  std::vector<std::int64_t> lacking;
  /// With --feed: what each row does, and its position in the feed.
  std::vector<ChangeKind> changes;
  std::vector<std::string> positions;
  /// The source's table, if the rows name it.
  std::string source_table;
};

}  // namespace icekeel::input
