#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace icekeel::inline format {

/// The compression codecs of Avro blocks.
enum class Codec : std::uint8_t { none, deflate, snappy, zstd };

/// A decompressor of Avro blocks, which reuses its contexts and its buffer between blocks. Not thread-safe.
class Inflater {
 public:
  Inflater();
  ~Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;

  /// The result is valid until the next call. Throws if the block is damaged, or would exceed `limit` bytes.
  /// No more than `limit` is ever allocated.
  std::string_view inflate(Codec codec, std::string_view block, std::size_t limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Compresses one block of an Avro file.
std::string compress_block(Codec codec, std::string_view block);

std::string gzip(std::string_view text);
bool is_gzip(std::string_view bytes);

/// Decompresses a gzipped metadata file. A decompression bomb is rejected as soon as it exceeds the ratio.
std::string gunzip(std::string_view bytes);

}  // namespace icekeel::inline format
