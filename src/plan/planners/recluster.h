#pragma once

// Chooses the files that must be rewritten to keep a table's layout.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// Data files that are rewritten together, as indexes into `ManifestStats::data_files`.
struct ReclusterGroup {
  std::vector<std::uint32_t> files;
  /// They overlap in the layout. Otherwise they are neighbours that are too small, or are due anyway.
  bool overlaps = false;
};

/// `files` are those of one partition, in the order of `sort_ranks`. `is_due` tells which must be rewritten
/// for a reason of their own.
///
/// The files form sorted runs, as in an LSM tree. By default a run is merged only once the smaller runs that
/// overlap it have about half its size. So a row is rewritten about log(table / append) times, and a query
/// opens files of as many runs. If the strategy was asked for, all runs that overlap are merged.
std::vector<ReclusterGroup> plan_reclustering(const analysis::TableAnalysis& analysis,
                                              std::span<const std::uint32_t> files,
                                              const std::function<bool(std::uint32_t)>& is_due);

}  // namespace icekeel::plan
