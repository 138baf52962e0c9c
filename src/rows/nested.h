#pragma once

// Putting arrays together from their parts.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rows/batch.h"

namespace arrow {
class Buffer;
}

namespace icekeel::rows {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

/// A bit for each row of `array`, from its first; null if every row is valid.
BufferPtr validity_of(const arrow::Array& array);

/// Returns `values` with nulls where `is_null` is true, or the same array if no valid row is affected.
ArrayPtr null_where(const ArrayPtr& values, const std::function<bool(std::int64_t row)>& is_null);

/// Each of `fields` has `rows` rows.
ArrayPtr make_struct(const std::vector<std::string>& names, const std::vector<ArrayPtr>& fields,
                     std::int64_t rows, BufferPtr validity);
/// `offsets` holds `rows + 1` numbers of 32 bits. One child makes a list, and two a map.
ArrayPtr make_repeated(BufferPtr offsets, const std::vector<ArrayPtr>& children, std::int64_t rows,
                       BufferPtr validity);

/// A list's elements, or a map's keys and values: those of all its rows, and perhaps more.
std::vector<ArrayPtr> repeated_children(const arrow::Array& array);
/// Returns the list or map `array` with its `repeated_children` replaced.
ArrayPtr with_repeated_children(const arrow::Array& array, const std::vector<ArrayPtr>& children);

}  // namespace icekeel::rows
