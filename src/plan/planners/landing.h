#pragma once

// Maps a partition to another partition spec, using only its partition values.

#include <optional>

#include "format/partition.h"

namespace icekeel::plan {

/// The partition value under `to` of rows that have `value` under `field`. `to` must be derivable from the
/// field's transform.
Value coarsen(const PartitionField& field, const Transform& to, const Value& value);

/// The single partition of `to` that receives every row of the partition `key` of `from`. Nothing if the rows
/// may be split, as when `to` is finer or uses another column.
std::optional<PartitionKey> target_partition(const PartitionSpec& from, const PartitionKey& key,
                                             const PartitionSpec& to);

}  // namespace icekeel::plan
