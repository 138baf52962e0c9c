#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/properties.h"
#include "format/compression.h"

namespace icekeel::inline format::avro {

/// A writer that builds an Avro file in memory. The output is deterministic, so a file that was written again
/// can be distinguished from one that was changed.
class Writer {
 public:
  /// `metadata` goes in the header, beside Avro's own keys.
  Writer(std::string_view schema_json, Properties metadata, Codec codec);

  /// `record` is one datum of the schema, encoded.
  void add(std::string_view record);
  /// Excludes the block being filled, so the result is at most 64 KB too small.
  std::int64_t size_bytes() const { return std::ssize(file_); }
  /// The whole file. Nothing may be added afterwards.
  std::string finish();

 private:
  void end_block();
  void leave_room_for_marker();

  Codec codec_;
  std::vector<std::size_t> marker_offsets_;
  std::string file_;
  std::string block_;
  std::int64_t block_records_ = 0;
};

}  // namespace icekeel::inline format::avro
