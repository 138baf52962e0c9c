#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace arrow {
class Array;
class DataType;
// NOLINTBEGIN(bugprone-forward-declaration-namespace): we have types of these names too.
class Field;
class Schema;
// NOLINTEND(bugprone-forward-declaration-namespace)
}  // namespace arrow

namespace icekeel::rows {

using ArrayPtr = std::shared_ptr<arrow::Array>;

/// A batch of rows in columnar form. The holder must know its Iceberg fields. Each column has the
/// `arrow_type` of its field, and may be a slice of a longer array. Only where a `Selection` asks for it, a
/// column of strings may be a dictionary array with 32-bit indices.
struct Batch {
  std::vector<ArrayPtr> columns;
  /// The row count is stored separately, since there may be no columns.
  std::int64_t rows = 0;
};

/// Whether every column has `rows` values, as it must. For assertions.
bool is_rectangular(const Batch& batch);

Batch slice(const Batch& batch, std::int64_t first, std::int64_t count);
/// 0, 1, 2 and so on.
std::vector<std::int32_t> every_row(const Batch& batch);
/// The rows at these indexes, in this order.
Batch take(const Batch& batch, std::span<const std::int32_t> indexes);
ArrayPtr take(const ArrayPtr& array, std::span<const std::int32_t> indexes);

/// The values of a dictionary array as a plain array. Any other array is returned as it is.
ArrayPtr without_dictionary(const ArrayPtr& array);

/// There must be at least one batch. The result has no dictionary arrays.
Batch concatenate(std::span<const Batch> batches);

/// Returns the size of the buffers that the batch keeps alive.
std::size_t memory_bytes(const Batch& batch);

}  // namespace icekeel::rows
