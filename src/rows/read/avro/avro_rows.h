#pragma once

// Avro records as Arrow columns.

#include <memory>
#include <vector>

#include "format/avro/cursor.h"
#include "format/avro/schema.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {

std::vector<StoredField> describe_avro_fields(const avro::Node& record);

/// The fields of `record` in Iceberg's types. Throws for one that Iceberg's readers do not take.
std::vector<Field> describe_avro_columns(const avro::Node& record);

/// A decoder that collects the wanted fields of Avro records into batches. Both constructor arguments must
/// outlive it.
class AvroRows {
 public:
  AvroRows(const avro::Node& record, const std::vector<StoredField>& fields);
  ~AvroRows();

  void read_record(avro::Cursor& cursor);
  /// Returns the records read since the last call.
  Batch take();

  struct Decoder;

 private:
  std::vector<Decoder> decoders_;
  std::int64_t rows_ = 0;
};

}  // namespace icekeel::rows
