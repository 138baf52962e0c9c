#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/table_analysis.h"

namespace icekeel::plan {

/// A recommended partition spec that would suit the table better. Compaction cannot change the spec.
struct Repartition {
  /// What is wrong with the current spec.
  enum class Reason : std::uint8_t { too_fine, too_coarse, skewed };
  /// A partition field to add, drop or replace.
  struct Change {
    /// Absent if the field is added.
    std::optional<PartitionField> from;
    /// Absent if the field is dropped.
    std::optional<PartitionField> to;
  };

  Reason reason = Reason::too_fine;
  std::vector<Change> changes;
  PartitionSpec spec;
  /// These three describe the partitions under the current spec.
  std::int64_t partitions = 0;
  std::int64_t median_bytes = 0;
  std::int64_t largest_bytes = 0;
  /// These three are set if the partitions are skewed.
  double skew_cv = 0;
  double hot_share = 0;
  std::string hottest;
  /// Known only for a coarser spec, whose partitions can be computed from the current values.
  std::optional<std::int64_t> partitions_after;
  std::optional<std::int64_t> median_bytes_after;
};

/// Evaluates the default spec by the files written under it. Returns nothing if the spec suits them.
std::optional<Repartition> plan_repartition(const analysis::TableAnalysis& analysis);

/// The field as `icekeel alter` and Spark take it, such as "day(ts)".
std::string partition_term(const PartitionField& field);

/// How unevenly rows are spread over partitions.
struct Skew {
  /// The population standard deviation of the partitions' rows, over their mean.
  std::optional<double> variation;
  /// The share of all rows that is in the largest partition.
  std::optional<double> hot_share;
  const analysis::PartitionStats* hottest = nullptr;
};
Skew measure_skew(const std::vector<const analysis::PartitionStats*>& partitions);

}  // namespace icekeel::plan
