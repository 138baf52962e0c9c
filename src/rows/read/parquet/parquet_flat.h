#pragma once

// Reads top-level columns of plain types without Arrow's reader. Arrow's reader costs more to set up than a
// small file does to decode, checks a builder's capacity for each string, and cannot limit a batch by its
// bytes.

#include <cstdint>
#include <memory>
#include <vector>

#include "rows/batch.h"

namespace parquet {
class ColumnDescriptor;
class ColumnReader;
}  // namespace parquet

namespace icekeel::rows {

/// Whether Arrow's `type` for this column holds its values just as Parquet stores them.
bool is_flat(const parquet::ColumnDescriptor& column, const arrow::DataType& type);

/// A reader of the flat columns of one row group.
class FlatColumns {
 public:
  FlatColumns();
  ~FlatColumns();

  void add(std::shared_ptr<parquet::ColumnReader> reader, std::shared_ptr<arrow::DataType> type);
  /// Reads the next `max_rows` rows. Returns fewer, but at least one, if their strings reach `max_bytes`.
  Batch read(std::int64_t max_rows, std::int64_t max_bytes);

 private:
  class Strings;
  struct Column;

  std::vector<Column> columns_;
};

}  // namespace icekeel::rows
