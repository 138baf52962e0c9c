#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// A partition spec that would suit the table better than its own. Compaction cannot do this.
struct Repartition {
  enum class Reason : std::uint8_t { too_fine, too_coarse, skewed };
  struct Change {
    /// Absent: a field is added.
    std::optional<PartitionField> from;
    /// Absent: the field is dropped.
    std::optional<PartitionField> to;
  };

  Reason reason = Reason::too_fine;
  std::vector<Change> changes;
  PartitionSpec spec;
  /// Of the partitions under the current spec.
  std::int64_t partitions = 0;
  std::int64_t median_bytes = 0;
  std::int64_t largest_bytes = 0;
  /// Of those, when they are skewed.
  double skew_cv = 0;
  double hot_share = 0;
  std::string hottest;
  /// Known only when partitions merge, as that can be worked out from their values.
  std::optional<std::int64_t> partitions_after;
  std::optional<std::int64_t> median_bytes_after;
};

/// Judges the default spec by the files written under it. Nothing if it suits them.
std::optional<Repartition> plan_repartition(const analysis::TableAnalysis& analysis);

struct Skew {
  /// The population standard deviation of the partitions' rows, over their mean.
  std::optional<double> variation;
  /// The share of all rows in the partition with most.
  std::optional<double> hot_share;
  const analysis::PartitionStats* hottest = nullptr;
};
Skew measure_skew(const std::vector<const analysis::PartitionStats*>& partitions);

}  // namespace icekeel::plan
