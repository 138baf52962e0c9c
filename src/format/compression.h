#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace icekeel::inline format {

enum class Codec : std::uint8_t { none, deflate, snappy, zstd };

/// Inflates Avro blocks, reusing its contexts and its buffer from one to the next. For one thread.
class Inflater {
 public:
  Inflater();
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// The result lasts until the next call. Throws if the block is damaged, or would pass `limit` bytes;
  /// no more than that is ever allocated.
  std::string_view inflate(Codec codec, std::string_view block, std::size_t limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One block of an Avro file.
std::string compress_block(Codec codec, std::string_view block);

std::string gzip(std::string_view text);
bool is_gzip(std::string_view bytes);

/// Inflates a gzip file of metadata. A decompression bomb is refused as soon as it shows itself.
std::string gunzip(std::string_view bytes);

}  // namespace icekeel::inline format
