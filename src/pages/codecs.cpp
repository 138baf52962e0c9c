#include "pages/codecs.h"

#include <arrow/result.h>
#include <arrow/util/compression.h>
#include <libdeflate.h>
#include <zstd.h>

#include <map>
#include <memory>

#include "base/error.h"
#include "pages/buffers.h"

namespace icekeel::pages {
namespace {

template <typename Result>
Result or_fail(arrow::Result<Result> result) {
  if (!result.ok()) fail_invalid("a page's codec failed: {}", result.status().message());
  return result.MoveValueUnsafe();
}

std::int64_t or_fail(std::size_t zstd_result) {
  if (ZSTD_isError(zstd_result) != 0)
    fail_invalid("a page's codec failed: {}", ZSTD_getErrorName(zstd_result));
  return static_cast<std::int64_t>(zstd_result);
}

arrow::util::Codec& codec_of_thread(Compression codec, std::optional<int> level) {
  thread_local std::map<std::pair<Compression, std::optional<int>>, std::unique_ptr<arrow::util::Codec>>
      codecs;
  auto& made = codecs[{codec, level}];
  if (!made)
    made =
        or_fail(arrow::util::Codec::Create(codec, level.value_or(arrow::util::kUseDefaultCompressionLevel)));
  return *made;
}

const std::uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

std::int64_t decompressed_bytes(std::string_view page, Compression codec, std::span<char> into) {
  // Some writers store nothing at all for an empty page.
  if (codec == Compression::UNCOMPRESSED || page.empty()) {
    page.copy(into.data(), into.size());
    return std::ssize(page);
  }
  if (codec == Compression::ZSTD) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                    &ZSTD_freeDCtx);
    return or_fail(ZSTD_decompressDCtx(context.get(), into.data(), into.size(), page.data(), page.size()));
  }
  return or_fail(codec_of_thread(codec, std::nullopt)
                     .Decompress(std::ssize(page), unsigned_bytes(page), std::ssize(into),
                                 reinterpret_cast<std::uint8_t*>(into.data())));
}

}  // namespace

void append_compressed(std::string& bytes, std::string_view page, Compression codec,
                       std::optional<int> level) {
  const std::size_t start = bytes.size();
  if (codec == Compression::UNCOMPRESSED) {
    bytes += page;
  } else if (codec == Compression::ZSTD) {
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                    &ZSTD_freeCCtx);
    const std::size_t room = ZSTD_compressBound(page.size());
    char* const into = extend(bytes, room);
    bytes.resize(start + or_fail(ZSTD_compressCCtx(context.get(), into, room, page.data(), page.size(),
                                                   level.value_or(1))));
  } else {
    arrow::util::Codec& other = codec_of_thread(codec, level);
    const std::int64_t room = other.MaxCompressedLen(std::ssize(page), unsigned_bytes(page));
    auto* const into = reinterpret_cast<std::uint8_t*>(extend(bytes, room));
    bytes.resize(start + or_fail(other.Compress(std::ssize(page), unsigned_bytes(page), room, into)));
  }
}

void decompress(std::string_view page, Compression codec, std::span<char> into) {
  if (!into.empty() && decompressed_bytes(page, codec, into) != std::ssize(into))
    fail_invalid("a page has not the size that its header says");
}

bool is_portable(std::string_view page, Compression codec) {
  if (codec != Compression::ZSTD) return codec == Compression::SNAPPY;
  // One frame, whose window is its own size or at most 8 MiB, which is all that zstd asks a decoder to
  // support.
  constexpr unsigned single_segment = 0x20;
  constexpr unsigned max_window = (23 - 10) << 3;
  return page.starts_with("\x28\xb5\x2f\xfd") &&
         ZSTD_findFrameCompressedSize(page.data(), page.size()) == page.size() &&
         ((unsigned_bytes(page)[4] & single_segment) != 0 || unsigned_bytes(page)[5] <= max_window);
}

std::uint32_t page_crc(std::string_view page) {
  return libdeflate_crc32(0, page.data(), page.size());
}

}  // namespace icekeel::pages
