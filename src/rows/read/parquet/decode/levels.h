#pragma once

// From Parquet's definition and repetition levels to Arrow's validity bitmaps and list offsets.

#include <parquet/level_conversion.h>

#include <cstdint>
#include <vector>

#include "rows/nested.h"

namespace icekeel::rows {

using LevelInfo = parquet::internal::LevelInfo;

/// The levels of one leaf column for the rows of a batch.
struct ReadLevels {
  std::int64_t slots = 0;
  /// Outside lists and maps, the first is empty if no value is null, and the second is always empty.
  std::vector<std::uint32_t> definition;
  std::vector<std::uint32_t> repetition;
};

/// The length and the nulls of an array.
struct Outline {
  std::int64_t length = 0;
  std::int64_t nulls = 0;
  /// Null if there are no nulls. It is padded with zeros to whole words.
  BufferPtr validity;
  /// Only for a list or a map.
  BufferPtr offsets;
};

/// `levels` are of the field itself, or of any leaf below it.
Outline outline_of(const ReadLevels& levels, const LevelInfo& field);
Outline list_outline_of(const ReadLevels& levels, const LevelInfo& list);

/// A bitmap of flags that are each 0 or 1, padded with zeros to whole words.
BufferPtr bitmap_of(std::vector<std::uint8_t> flags);

}  // namespace icekeel::rows
