#pragma once

// Where the rows of a partition fall under another spec, as far as its values say.

#include <optional>

#include "format/partition.h"

namespace icekeel::plan {

/// The value under `to` of rows that have `value` under `field`. `to` must follow from the field's transform.
Value coarsen(const PartitionField& field, const Transform& to, const Value& value);

/// The one partition of `to` that takes every row of the partition `key` of `from`. Nothing if the rows may
/// be split, as when `to` is finer or uses another column.
std::optional<PartitionKey> landing_partition(const PartitionSpec& from, const PartitionKey& key,
                                              const PartitionSpec& to);

}  // namespace icekeel::plan
