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

  /// The header's metadata, including Avro's own keys.
  const Properties& metadata() const { return metadata_; }
  std::string_view schema_json() const;

  /// One block of encoded records.
  struct Block {
    std::size_t records = 0;
    /// The decompressed records, valid until the next block is read.
    std::string_view bytes;
  };
  std::optional<Block> next_block();

  /// These two support a file that is too large to hold in memory. `unread` returns the bytes not yet
  /// consumed, and `continue_with` supplies the next bytes, which must start at a block. The header's bytes
  /// must still outlive the container.
  std::string_view unread() const { return {cursor_.position(), cursor_.remaining()}; }
  void continue_with(std::string_view blocks);

 private:
  Cursor cursor_;
  Properties metadata_;
  Codec codec_ = Codec::none;
  std::string_view sync_marker_;
  Inflater inflater_;
  /// How many more bytes the file may decompress to before it counts as a decompression bomb.
  std::size_t allowance_bytes_;
};

}  // namespace icekeel::inline format::avro
