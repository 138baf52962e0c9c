#pragma once

#include <cstdint>
#include <vector>

#include "plan/planners/compact.h"

namespace icekeel::plan {

struct PartitionDeleteCompaction {
  std::uint32_t partition = 0;
  /// Dropped without being read.
  analysis::DeleteTallies dangling;
  /// Merged; in version 3, turned into vectors.
  table::Tally position;
  /// Turned into position deletes or vectors, which takes reading the data files that they may apply to.
  table::Tally equality;
  /// At most: the manifests cannot say which files an equality delete really hits.
  std::int64_t outputs = 0;
  std::int64_t bytes_read = 0;

  std::int64_t files_removed() const { return dangling.files() + position.files + equality.files; }
};

struct DeleteCompaction {
  /// Most files removed first.
  std::vector<PartitionDeleteCompaction> partitions;
  PartitionDeleteCompaction total;
  /// By delete file; empty if nothing is planned.
  std::vector<bool> removed;
};

/// For the delete files that are left once the data files in `rewritten` have been compacted.
/// An empty `rewritten` means none.
DeleteCompaction plan_delete_compaction(const analysis::TableAnalysis& analysis,
                                        const std::vector<bool>& rewritten = {},
                                        const PartitionFilter& allowed = any_partition);

}  // namespace icekeel::plan
