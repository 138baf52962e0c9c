#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// Whether a planner may touch a partition, by its position in the census.
using PartitionFilter = std::function<bool(std::uint32_t partition)>;
inline bool any_partition(std::uint32_t /*partition*/) {
  return true;
}

struct PartitionCompaction {
  std::uint32_t partition = 0;
  table::Tally inputs;
  std::int64_t outputs = 0;
  /// Why the inputs were chosen. A file may count under more than one.
  std::int64_t small_inputs = 0;
  std::int64_t undersized_inputs = 0;
  std::int64_t oversized_inputs = 0;
  std::int64_t much_deleted_inputs = 0;
  /// By `rewrites_all`, or for being out of order in a sort that was asked for.
  std::int64_t demanded_inputs = 0;
  /// The inputs, as they will be rewritten together.
  std::vector<std::vector<analysis::PathHash>> file_groups;
  /// Delete files of this partition that would apply to nothing afterwards.
  std::int64_t deletes_removed = 0;

  /// Files that queries no longer open.
  std::int64_t gain() const { return inputs.files - outputs + deletes_removed; }
};

struct Compaction {
  /// Best gain first.
  std::vector<PartitionCompaction> partitions;
  /// Their sum, with the delete files of other partitions that they make needless.
  PartitionCompaction total;
  /// Data files, and the delete files that apply to them.
  std::int64_t bytes_read = 0;
  /// Of the delete files that it removes.
  std::int64_t delete_bytes_removed = 0;
  /// By data file.
  std::vector<bool> rewritten;
};

/// Spark's bin-pack selection, less the groups that would end with as many files as they began with.
Compaction plan_compaction(const analysis::TableAnalysis& analysis,
                           const PartitionFilter& allowed = any_partition);

/// Spark's forecast of the files that `input_bytes` become.
std::int64_t expected_output_files(std::int64_t input_bytes, std::int64_t target_bytes);

/// Why no file of this table may be rewritten; empty if they may.
std::string rewrite_refusal(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::plan
