#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/properties.h"
#include "format/avro/cursor.h"
#include "format/compression.h"

namespace icekeel::inline format::avro {

/// An Avro file: a header, then blocks of records. It refers to the file's bytes, which must outlive it.
class Container {
 public:
  /// Reads the header. Throws if these are not the bytes of an Avro file, or the codec is unknown.
  explicit Container(std::string_view file);

  /// The header's keys, Avro's own among them.
  const Properties& metadata() const { return metadata_; }
  std::string_view schema_json() const;

  struct Block {
    std::size_t records = 0;
    /// Inflated. They last until the next block is read.
    std::string_view bytes;
  };
  std::optional<Block> next_block();

  /// For a file that is too large to hold: what is left of the bytes so far, and the way to give it others,
  /// which start at a block. The header's bytes must still outlive it.
  std::string_view unread() const { return {cursor_.position(), cursor_.remaining()}; }
  void continue_with(std::string_view blocks);

 private:
  Cursor cursor_;
  Properties metadata_;
  Codec codec_ = Codec::none;
  std::string_view sync_marker_;
  Inflater inflater_;
  /// How much more the file may inflate before it counts as a bomb.
  std::size_t allowance_bytes_;
};

}  // namespace icekeel::inline format::avro
