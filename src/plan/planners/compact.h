#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// Whether a planner may include a partition, given its index in `ManifestStats::partitions`.
using PartitionFilter = std::function<bool(std::uint32_t partition)>;
inline bool any_partition(std::uint32_t /*partition*/) {
  return true;
}

/// The planned compaction of one partition.
struct PartitionCompaction {
  std::uint32_t partition = 0;
  table::Tally inputs;
  std::int64_t outputs = 0;
  /// Why the inputs were chosen. A file may count under more than one.
  std::int64_t small_inputs = 0;
  std::int64_t undersized_inputs = 0;
  std::int64_t oversized_inputs = 0;
  std::int64_t much_deleted_inputs = 0;
  /// Inputs chosen by `rewrites_all`, for being out of order when a sort was requested, or to keep the
  /// layout.
  std::int64_t demanded_inputs = 0;
  /// The inputs, in the groups that will be rewritten together.
  std::vector<std::vector<analysis::PathHash>> file_groups;
  /// The partition's delete files that would be dangling afterwards.
  std::int64_t deletes_removed = 0;

  /// How many fewer files queries must open afterwards.
  std::int64_t gain() const { return inputs.files - outputs + deletes_removed; }
};

/// The planned compaction of a table's data files.
struct Compaction {
  /// Ordered by gain, largest first.
  std::vector<PartitionCompaction> partitions;
  /// The sum over `partitions`, plus the delete files of other partitions that the compaction leaves
  /// dangling.
  PartitionCompaction total;
  /// The size of the input data files, and of the delete files that apply to them.
  std::int64_t bytes_read = 0;
  /// The size of the delete files that the compaction removes.
  std::int64_t delete_bytes_removed = 0;
  /// Indexed by data file.
  std::vector<bool> rewritten;
};

/// Selects files as Spark's bin-pack does, but skips groups whose number of files would not change. In a
/// table with a layout, `plan_reclustering` selects them. `gone` marks the data files that an earlier step
/// removes.
Compaction plan_compaction(const analysis::TableAnalysis& analysis,
                           const PartitionFilter& allowed = any_partition,
                           const std::vector<bool>& gone = {});

/// Whether undersized files are enough for Spark to merge, and would become fewer.
bool is_worth_merging(const table::Tally& files, const policy::Thresholds& limits);

/// The number of output files that Spark expects for `input_bytes`.
std::int64_t expected_output_files(std::int64_t input_bytes, std::int64_t target_bytes);

/// Why the table's files must not be rewritten; empty if they may be.
std::string rewrite_refusal(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::plan
