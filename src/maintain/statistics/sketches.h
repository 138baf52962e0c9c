#pragma once

#include <optional>

#include "base/resources.h"
#include "format/statistics/puffin.h"
#include "table/statistics.h"
#include "table/table.h"
#include "table/tally.h"

namespace icekeel::maintain {

/// The blobs of a snapshot's new statistics file, and what it took to make them.
struct Sketches {
  std::vector<PuffinBlob> blobs;
  /// By field id.
  std::map<int, std::int64_t> distinct_values;
  table::Tally read;
};

/// Whether a column may be read from every row, or only from the files that are new since its last sketch.
enum class FullScan : std::uint8_t { allowed, never };

/// Sketches the requested columns, and keeps any other blob that the snapshot already has. A column that
/// would need a forbidden scan is left out.
Sketches compute_sketches(const table::Table& table, const Snapshot& snapshot,
                          const table::StatisticsRequest& request, FullScan full_scan,
                          const Resources& resources);

}  // namespace icekeel::maintain
