#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/sql/dialect.h"

namespace icekeel::plan {

/// WHERE clauses that together select a set of partitions.
struct PartitionFilters {
  /// One predicate for each statement. A single empty predicate means the whole table.
  std::vector<std::string> predicates;
  /// Partition fields that the engine cannot filter by. The predicates then select extra partitions.
  std::vector<std::string> fields_left_out;
};

/// `specs` has every spec that the table uses. `catalog` is where Spark finds Iceberg's `bucket` and
/// `truncate` functions.
PartitionFilters partition_filters(Dialect dialect, const std::optional<std::string>& catalog,
                                   const std::map<int, PartitionSpec>& specs,
                                   std::span<const StepPartition> partitions);

}  // namespace icekeel::plan
