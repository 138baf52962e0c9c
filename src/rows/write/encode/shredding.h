#pragma once

// Nested rows as Parquet's flat columns, with their definition and repetition levels.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "format/values/types.h"
#include "rows/batch.h"

namespace icekeel::rows {

/// The definition and repetition levels of one leaf column for some rows. There is a slot for each value,
/// null or empty list.
struct Levels {
  std::vector<std::int16_t> definition;
  /// Empty outside lists and maps.
  std::vector<std::int16_t> repetition;
  /// For each slot whose definition level is `defined`, its position in the column's array.
  std::vector<std::int32_t> positions;
  std::int16_t defined = 0;
  /// How many lists and maps enclose the column.
  std::int16_t depth = 0;

  bool operator==(const Levels&) const = default;
};

using LeafVisitor = std::function<void(const Type& type, const arrow::Array& array, const Levels& levels)>;

/// Visits the stored columns of these rows of `batch`, in the order of the Parquet schema. A variant is two
/// binary columns, unless it has fields of its own. The arrays must have the schema's types. Throws on a null
/// in a required field.
void shred(const Schema& schema, const Batch& batch, std::span<const std::int32_t> rows,
           const LeafVisitor& visit);

}  // namespace icekeel::rows
