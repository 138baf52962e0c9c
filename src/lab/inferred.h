#pragma once

// Values made up from nothing but a column's type.

#include <span>
#include <vector>

#include "format/partition.h"
#include "lab/seeded_rng.h"

namespace arrow {
class ArrayBuilder;
}

namespace icekeel::lab {

/// The settings for generating values from a column's type.
struct Inference {
  /// The fields that get only a few distinct values.
  std::span<const int> narrow_field_ids;
  /// Dates and times fall in the week before this time.
  std::int64_t now_ms = 0;
};

/// Appends one value, which is null only for the type `unknown`.
void append_inferred(arrow::ArrayBuilder& builder, const Field& field, SeededRng rng,
                     const Inference& inference);

/// The columns of which every distinct value could be another partition.
std::vector<int> narrow_field_ids(const PartitionSpec& spec);

}  // namespace icekeel::lab
