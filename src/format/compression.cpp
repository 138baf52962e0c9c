#include "format/compression.h"

#include <libdeflate.h>
#include <snappy.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <span>

#include "base/bytes.h"
#include "base/error.h"
#include "base/limits.h"

namespace icekeel::inline format {
namespace {

template <auto Release>
struct Releaser {
  void operator()(auto* resource) const { Release(resource); }
};

template <typename Resource>
Resource* allocated(Resource* resource) {
  if (resource == nullptr) throw std::bad_alloc();
  return resource;
}

[[noreturn]] void refuse_oversized(std::size_t stored, std::size_t limit) {
  fail_invalid("{} of compressed data inflate past the limit of {}; it looks like a decompression bomb",
               format_bytes(static_cast<std::int64_t>(stored)),
               format_bytes(static_cast<std::int64_t>(limit)));
}

/// libdeflate has one such pair of functions for each wrapper.
std::string deflate_with(decltype(libdeflate_deflate_compress)* compress,
                         decltype(libdeflate_deflate_compress_bound)* bound, std::string_view in) {
  constexpr int level = 6;
  const std::unique_ptr<libdeflate_compressor, Releaser<libdeflate_free_compressor>> context(
      allocated(libdeflate_alloc_compressor(level)));
  std::string out(bound(context.get(), in.size()), '\0');
  out.resize(compress(context.get(), std::to_address(in.begin()), in.size(), out.data(), out.size()));
  return out;
}

}  // namespace

/// Each codec returns the inflated size, or nothing if `out` is too small.
struct Inflater::State {
  std::unique_ptr<libdeflate_decompressor, Releaser<libdeflate_free_decompressor>> deflate_context;
  std::unique_ptr<ZSTD_DCtx, Releaser<ZSTD_freeDCtx>> zstd_context;
  std::string buffer;

  std::optional<std::size_t> deflate(std::string_view in, std::span<char> out) {
    if (!deflate_context) deflate_context.reset(allocated(libdeflate_alloc_decompressor()));
    // Python's writers leave part of a zlib trailer after the stream, so the input need not be used up.
    std::size_t used = 0;
    std::size_t size = 0;
    const libdeflate_result result = libdeflate_deflate_decompress_ex(
        deflate_context.get(), std::to_address(in.begin()), in.size(), out.data(), out.size(), &used, &size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return std::nullopt;
    if (result != LIBDEFLATE_SUCCESS) fail_invalid("a block is garbled: it is not valid deflate data");
    return size;
  }

  std::optional<std::size_t> zstd(std::string_view in, std::span<char> out) {
    if (!zstd_context) zstd_context.reset(allocated(ZSTD_createDCtx()));
    const std::size_t size = ZSTD_decompressDCtx(zstd_context.get(), out.data(), out.size(),
                                                 std::to_address(in.begin()), in.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
    if (ZSTD_isError(size) != 0) fail_invalid("a block is garbled: zstd says '{}'", ZSTD_getErrorName(size));
    return size;
  }

  /// Avro follows each snappy block with the big-endian CRC-32 of its contents.
  static std::optional<std::size_t> snappy(std::string_view in, std::span<char> out) {
    const std::size_t length = in.size() - std::min<std::size_t>(in.size(), 4);
    const char* start = std::to_address(in.begin());
    std::size_t size = 0;
    const bool has_size = snappy::GetUncompressedLength(start, length, &size);
    if (has_size && size > out.size()) return std::nullopt;
    if (!has_size || !snappy::RawUncompress(start, length, out.data()) ||
        libdeflate_crc32(0, out.data(), size) != std::byteswap(load<std::uint32_t>(in.substr(length)))) {
      fail_invalid("a block is garbled: it is not valid snappy data");
    }
    return size;
  }

  /// Leaves the bytes unset, so that pages that are never written cost no memory.
  std::span<char> room(std::size_t size) {
    if (buffer.size() < size) {
      std::string().swap(buffer);
      buffer.resize_and_overwrite(size, [](char*, std::size_t length) { return length; });
    }
    return {buffer.data(), size};
  }
};

Inflater::Inflater() : state_(std::make_unique<State>()) {}
Inflater::~Inflater() = default;

std::string_view Inflater::inflate(Codec codec, std::string_view block, std::size_t limit) {
  if (codec == Codec::none) return block;
  // Avro does not record a block's inflated size, so guess, and try again if that was too little.
  constexpr std::size_t first_guess = 256 * kib;
  for (std::size_t size = std::max({state_->buffer.size(), first_guess, block.size() * 16});; size *= 4) {
    const std::span<char> out = state_->room(std::min(size, limit));
    const auto inflated = codec == Codec::deflate ? state_->deflate(block, out)
                          : codec == Codec::zstd  ? state_->zstd(block, out)
                                                  : State::snappy(block, out);
    if (inflated) return {out.data(), *inflated};
    if (size >= limit) refuse_oversized(block.size(), limit);
  }
}

std::string compress_block(Codec codec, std::string_view block) {
  if (codec == Codec::none) return std::string(block);
  if (codec == Codec::deflate)
    return deflate_with(libdeflate_deflate_compress, libdeflate_deflate_compress_bound, block);
  const char* const start = std::to_address(block.begin());
  std::string out;
  if (codec == Codec::snappy) {
    snappy::Compress(start, block.size(), &out);
    append(out, std::byteswap(libdeflate_crc32(0, start, block.size())));
    return out;
  }
  out.resize(ZSTD_compressBound(block.size()));
  const std::size_t size = ZSTD_compress(out.data(), out.size(), start, block.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // With room for the worst case, nothing else fails.
  out.resize(size);
  return out;
}

std::string gzip(std::string_view text) {
  return deflate_with(libdeflate_gzip_compress, libdeflate_gzip_compress_bound, text);
}

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

std::string gunzip(std::string_view bytes) {
  // This uses zlib because it streams, so the ratio can be checked before the memory is allocated.
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  constexpr int gzip_window_bits = 16 + MAX_WBITS;
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, Releaser<inflateEnd>> closer(&stream);

  std::string text;
  std::array<char, 64 * kib> chunk;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int status = ::inflate(&stream, Z_NO_FLUSH);
    if (status == Z_BUF_ERROR) fail_invalid("the gzip data is cut short");
    if (status != Z_OK && status != Z_STREAM_END) fail_invalid("the gzip data is garbled");

    const std::size_t used = bytes.size() - stream.avail_in;
    const std::size_t produced = chunk.size() - stream.avail_out;
    const auto limit = std::clamp<std::size_t>(used * limits::json_inflation_ratio,
                                               limits::ordinary_inflated_bytes, limits::file_bytes);
    if (text.size() + produced > limit) refuse_oversized(used, limit);
    text.append(chunk.data(), produced);

    if (status != Z_STREAM_END) continue;
    if (!is_gzip(bytes.substr(used))) return text;
    inflateReset(&stream);  // A gzip file may be several members, one after another.
  }
}

}  // namespace icekeel::inline format
