#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "rows/sort/sorted_run.h"

namespace icekeel::rows {

/// Passes the rows on in the order of their keys, and without them. Rows with equal keys keep the order of
/// the parts. It holds a block or two of each.
void merge_runs(std::span<const RunPart> parts, const std::function<void(const Batch&)>& consume);

/// Merges neighbouring runs until they are few enough for `merge_runs`.
std::vector<SortedRun> with_fewer_runs(std::vector<SortedRun> runs, std::int64_t block_bytes,
                                       Workers& workers);

}  // namespace icekeel::rows
