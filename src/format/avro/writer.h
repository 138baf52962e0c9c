#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/properties.h"
#include "format/compression.h"

namespace icekeel::avro {

/// Builds an Avro file in memory.
class Writer {
 public:
  /// `metadata` goes in the header, beside Avro's own keys.
  Writer(std::string_view schema_json, Properties metadata, Codec codec);

  /// `record` is one datum of the schema, encoded.
  void add(std::string_view record);
  /// Leaves out the block being filled, so it is short by 64 KB at most.
  std::int64_t size_bytes() const { return std::ssize(file_); }
  /// The whole file. Nothing may be added afterwards.
  std::string finish();

 private:
  void end_block();

  Codec codec_;
  std::string sync_marker_;
  std::string file_;
  std::string block_;
  std::int64_t block_records_ = 0;
};

}  // namespace icekeel::avro
