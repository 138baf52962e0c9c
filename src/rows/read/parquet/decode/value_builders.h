#pragma once

// The values of Parquet's pages as Arrow arrays.

#include <cstdint>
#include <memory>

#include "pages/read/chunk_reader.h"
#include "rows/read/parquet/decode/levels.h"

namespace parquet {
class ColumnDescriptor;
}

namespace icekeel::rows {

/// A builder of arrays from the values of one column chunk.
class ValueBuilder {
 public:
  virtual ~ValueBuilder() = default;

  /// Takes the next `count` values of the reader's page. The array will have about `expected` in all.
  virtual void append(pages::ChunkReader& reader, std::int64_t count, std::int64_t expected) = 0;
  /// Puts the values in the valid rows of `outline`, which must be as many, and starts the next array.
  virtual ArrayPtr finish(const Outline& outline) = 0;

  /// How many of the page's next slots hold no more than about `max_bytes` of strings; at least one.
  virtual std::int64_t fitting_slots(pages::ChunkReader& /*reader*/, std::int64_t /*max_bytes*/) {
    return INT64_MAX;
  }
  /// The size of the strings so far, or a little more.
  virtual std::int64_t text_bytes() const { return 0; }
};

/// Whether there is a builder for the column, which Arrow reads as `type`.
bool has_value_builder(const parquet::ColumnDescriptor& column, const arrow::DataType& type);

/// With `keeps_dictionary`, a long array of few distinct strings is a dictionary array.
std::unique_ptr<ValueBuilder> make_value_builder(const parquet::ColumnDescriptor& column,
                                                 std::shared_ptr<arrow::DataType> type,
                                                 bool keeps_dictionary);
std::unique_ptr<ValueBuilder> make_string_builder(std::shared_ptr<arrow::DataType> type,
                                                  bool keeps_dictionary);

/// Moves values of `width` bytes to the valid rows of `outline`. The other rows are zero.
BufferPtr spread(BufferPtr values, std::size_t width, const Outline& outline);

}  // namespace icekeel::rows
