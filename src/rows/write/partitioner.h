#pragma once

#include <cstdint>
#include <vector>

#include "format/partition.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// The rows of one batch that belong to one partition, in their order.
struct PartitionRows {
  PartitionKey partition;
  std::vector<std::int32_t> rows;
};

/// Splits batches of one schema by partition. It is immutable, so threads may share it.
class Partitioner {
 public:
  /// Throws if `spec` has a transform that we do not know, or needs a column that `schema` lacks.
  Partitioner(const PartitionSpec& spec, const Schema& schema);

  /// Returns the partitions in order of their first rows. The batch must have passed `check_batch`.
  std::vector<PartitionRows> split(const Batch& batch) const;

 private:
  std::vector<PartitionField> fields_;
  std::vector<Field> columns_;
};

}  // namespace icekeel::rows
