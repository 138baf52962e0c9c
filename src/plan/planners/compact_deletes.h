#pragma once

#include <cstdint>
#include <vector>

#include "plan/planners/compact.h"

namespace icekeel::plan {

/// The planned rewrite of one partition's delete files.
struct PartitionDeleteCompaction {
  std::uint32_t partition = 0;
  /// Dangling deletes, which are dropped without being read.
  analysis::DeleteTallies dangling;
  /// Position deletes, which are merged; in version 3, converted to deletion vectors.
  table::Tally position;
  /// Equality deletes, which are converted to position deletes or deletion vectors. That requires reading the
  /// data files that they may apply to.
  table::Tally equality;
  /// An upper bound, since manifests do not show which data files an equality delete really matches.
  std::int64_t outputs = 0;
  std::int64_t bytes_read = 0;

  std::int64_t files_removed() const { return dangling.files() + position.files + equality.files; }
};

/// The planned rewrite of a table's delete files.
struct DeleteCompaction {
  /// Most files removed first.
  std::vector<PartitionDeleteCompaction> partitions;
  PartitionDeleteCompaction total;
  /// Indexed by delete file; empty if nothing is planned.
  std::vector<bool> removed;
};

/// Plans for the delete files that remain once the data files in `rewritten` have been compacted. An empty
/// `rewritten` means none.
DeleteCompaction plan_delete_compaction(const analysis::TableAnalysis& analysis,
                                        const std::vector<bool>& rewritten = {},
                                        const PartitionFilter& allowed = any_partition);

}  // namespace icekeel::plan
