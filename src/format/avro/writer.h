#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/properties.h"
#include "format/compression.h"

namespace icekeel::inline format::avro {

/// Builds an Avro file in memory. The same input gives the same bytes, so a file that is written again can be
/// told from one that was changed.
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
  void leave_room_for_marker();

  Codec codec_;
  std::vector<std::size_t> marker_offsets_;
  std::string file_;
  std::string block_;
  std::int64_t block_records_ = 0;
};

}  // namespace icekeel::inline format::avro
