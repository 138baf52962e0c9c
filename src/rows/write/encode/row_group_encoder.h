#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "rows/write/encode/leaf_encoder.h"
#include "rows/write/encode/parquet_settings.h"

namespace icekeel::rows {

/// A row group that is ready for a file. It has at least one row.
struct EncodedRowGroup {
  std::int64_t rows = 0;
  std::vector<pages::Chunk> chunks;

  std::int64_t size_bytes() const;
};

/// An encoder of rows as row groups in memory. Not thread-safe, and of no use after an error.
class RowGroupEncoder {
 public:
  using Consume = std::function<void(EncodedRowGroup)>;

  /// `likely_rows` is the length of a row group, if that is known. A long one repays a larger dictionary.
  RowGroupEncoder(const Schema& schema, const ParquetSettings& settings, Consume consume,
                  std::int64_t likely_rows = 0);

  const std::shared_ptr<parquet::SchemaDescriptor>& columns() const { return columns_; }

  /// Only these rows, in this order. The batch must have passed `check_batch`, except that a string column
  /// may be a dictionary array.
  void write(const Batch& batch, std::span<const std::int32_t> rows);
  /// Previews rows that will be written in smaller parts, so that encodings are chosen from all of them. At
  /// least one row must be written next.
  void expect(const Batch& batch, std::span<const std::int32_t> rows);
  /// Passes the rows so far on, if there are any.
  void end_row_group();

  /// The size of the open row group, with pages that are not yet compressed at their plain size.
  std::int64_t estimated_bytes() const { return estimated_bytes_; }
  std::int64_t memory_bytes() const;

  /// The row count and the column statistics of the row groups that ended since the last call.
  ContentFile take_statistics();

 private:
  Batch visit_leaves(const Batch& batch, std::span<const std::int32_t> rows, const LeafVisitor& visit) const;
  void write_slice(const Batch& batch, std::span<const std::int32_t> rows);
  void write_in_parallel(const Batch& batch, std::span<const std::int32_t> rows);
  std::int64_t fitting_rows() const;

  Schema schema_;
  ParquetSettings settings_;
  Consume consume_;
  std::int64_t likely_rows_;
  Schema stored_schema_;
  std::shared_ptr<parquet::SchemaDescriptor> columns_;

  /// Empty between row groups.
  std::deque<LeafEncoder> leaves_;
  std::int64_t group_rows_ = 0;
  std::int64_t estimated_bytes_ = 0;

  /// By Parquet column.
  std::vector<ColumnMetrics> metrics_;
  std::int64_t measured_rows_ = 0;
};

}  // namespace icekeel::rows
