#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

#include "pages/write/chunk_writer.h"
#include "rows/write/column_metrics.h"
#include "rows/write/encode/shredding.h"

namespace icekeel::rows {

/// Whether this sample has so few repeats that the column has over `max_entries` distinct values.
bool defeats_dictionary(const arrow::Array& array, const Levels& levels, std::int64_t max_entries);

/// An encoder of one leaf column of a row group, from Arrow's layout of an Iceberg type.
class LeafEncoder {
 public:
  /// The column must outlive the encoder.
  LeafEncoder(Type type, const parquet::ColumnDescriptor& column, const pages::ChunkSettings& settings);

  /// Throws on a decimal that has more digits than its type allows.
  void write(const arrow::Array& array, const Levels& levels);

  std::int64_t estimated_bytes() const;
  std::int64_t memory_bytes() const;

  /// Returns the chunk, and adds its values to `metrics`.
  pages::Chunk finish(ColumnMetrics& metrics);

 private:
  using Writer = std::variant<pages::ChunkWriter<std::uint8_t>, pages::ChunkWriter<std::int32_t>,
                              pages::ChunkWriter<std::int64_t>, pages::ChunkWriter<float>,
                              pages::ChunkWriter<double>, pages::ChunkWriter<std::string_view>>;

  static Writer writer_for(const parquet::ColumnDescriptor& column, const pages::ChunkSettings& settings);

  void write_slots(const arrow::Array& array, const pages::Slots& slots,
                   std::span<const std::int32_t> positions);
  void write_bytes(pages::ChunkWriter<std::string_view>& writer, const pages::Slots& slots,
                   const arrow::Array& array, std::span<const std::int32_t> positions);

  Type type_;
  const parquet::ColumnDescriptor& column_;
  Writer writer_;
  std::int64_t nulls_ = 0;
  /// The dictionary whose entries the writer has.
  ArrayPtr entries_;
};

}  // namespace icekeel::rows
