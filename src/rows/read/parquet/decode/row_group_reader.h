#pragma once

// Reads Parquet's usual types and encodings with our own decoders. Arrow's reader, which takes the others,
// costs more to set up than a small file does to decode, and cannot limit a batch by its bytes.

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "rows/read/parquet/decode/leaf_reader.h"
#include "rows/read/parquet/parquet_input.h"
#include "rows/read/stored_file.h"

namespace parquet {
class FileMetaData;
namespace arrow {
struct SchemaField;
}
}  // namespace parquet

namespace icekeel::rows {

/// A field of a file, as we and as the Parquet library describe it.
struct DecodedField {
  const StoredField* stored;
  const parquet::arrow::SchemaField* source;
};

/// Whether a `RowGroupReader` can read all that is wanted of the field, in these row groups.
bool can_decode(DecodedField field, const parquet::FileMetaData& footer,
                std::span<const std::unique_ptr<parquet::RowGroupMetaData>> groups);

/// A reader of some top-level fields of one row group. The file and the fields must outlive it.
class RowGroupReader {
 public:
  RowGroupReader(const io::InputFile& input, const ParquetInput& file, const parquet::RowGroupMetaData& group,
                 std::span<const DecodedField> fields);

  /// Reads the next `max_rows` rows. Returns fewer, but at least one, if their strings reach `max_bytes`.
  Batch read(std::int64_t max_rows, std::int64_t max_bytes);

 private:
  /// `next` is the field's first leaf, and is moved past its last.
  ArrayPtr assemble(DecodedField field, std::size_t& next);

  std::span<const DecodedField> fields_;
  std::deque<LeafReader> leaves_;
};

}  // namespace icekeel::rows
