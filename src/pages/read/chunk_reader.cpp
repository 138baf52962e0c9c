#include "pages/read/chunk_reader.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "base/bytes.h"
#include "base/error.h"
#include "base/units.h"
#include "base/vectorised.h"
#include "pages/buffers.h"

namespace icekeel::pages {
namespace {

std::uint32_t greatest_of(std::span<const std::uint32_t> numbers) {
  return vectorised([=] {
    std::uint32_t greatest = 0;
    for (const std::uint32_t number : numbers) greatest = std::max(greatest, number);
    return greatest;
  });
}

void read_levels(HybridDecoder& levels, std::uint32_t max_level, std::span<std::uint32_t> into) {
  levels.read(into);
  if (greatest_of(into) > max_level) fail_invalid("a page has garbled levels");
}

std::shared_ptr<const SourcePage> source_page(const StoredPage& page, std::string_view plain,
                                              Compression codec) {
  constexpr std::size_t smallest_bytes = 32 * kib;
  const PageHeader& header = page.header;
  const std::size_t levels = static_cast<std::size_t>(header.definition_bytes) + header.repetition_bytes;
  if (header.encoding != Encoding::plain || !header.is_compressed || plain.size() < smallest_bytes ||
      !is_portable(page.bytes.substr(levels), codec))
    return nullptr;
  plain.remove_prefix(levels);
  return std::make_shared<SourcePage>(SourcePage{header.values, codec, header.type == PageType::data_v2,
                                                 std::ssize(plain), hash128(plain),
                                                 std::string(page.bytes.substr(levels))});
}

[[noreturn]] void fail_encoding(Encoding encoding) {
  fail_invalid("a page has encoding {}, which its column's footer does not list",
               std::to_underlying(encoding));
}

}  // namespace

std::string_view ChunkReader::unpack(const StoredPage& page, std::string& buffer) const {
  const PageHeader& header = page.header;
  const std::size_t size = header.uncompressed_bytes;
  const std::size_t levels = static_cast<std::size_t>(header.definition_bytes) + header.repetition_bytes;
  const Compression codec = header.is_compressed ? shape_.codec : Compression::UNCOMPRESSED;
  if (codec == Compression::UNCOMPRESSED && size != page.bytes.size())
    fail_invalid("a page has not the size that its header says");
  buffer.clear();
  const std::span into(extend(buffer, size + padding_bytes), size);
  page.bytes.copy(into.data(), levels);
  decompress(page.bytes.substr(levels), codec, into.subspan(levels));
  return {into.data(), size};
}

void ChunkReader::start_page(const StoredPage& page) {
  const PageHeader& header = page.header;
  ByteReader bytes(unpack(page, page_buffer_));
  if (shape_.keeps_pages) source_page_ = source_page(page, bytes.rest(), shape_.codec);
  const auto take_levels = [&](std::uint32_t max_level, Encoding encoding, std::size_t length) {
    if (header.type == PageType::data && max_level > 0) {
      if (encoding != Encoding::rle) fail_encoding(encoding);
      length = bytes.take<std::uint32_t>();
    }
    return HybridDecoder(bytes.take(length), std::bit_width(max_level));
  };
  repetitions_ = take_levels(shape_.max_repetition, header.repetition_encoding, header.repetition_bytes);
  definitions_ = take_levels(shape_.max_definition, header.definition_encoding, header.definition_bytes);
  encoding_ = header.encoding == Encoding::plain_dictionary ? Encoding::rle_dictionary : header.encoding;
  // A page of nulls may end here.
  runs_ = {};
  if (has_indices()) {
    if (dictionary_entries_ < 0) fail_invalid("a page has indices, and its column chunk has no dictionary");
    if (!bytes.at_end()) {
      const int width = bytes.take<std::uint8_t>();
      runs_ = HybridDecoder(bytes.rest(), width);
    }
  } else if (encoding_ == Encoding::rle && !bytes.at_end()) {
    runs_ = HybridDecoder(bytes.take_text(), 1);
  }
  values_ = bytes.rest();
  booleans_read_ = 0;
  slots_in_page_ = header.values;
  slots_started_ += header.values;
  if (slots_started_ > shape_.slots) fail_invalid("a column chunk holds more values than the footer says");
}

std::int64_t ChunkReader::slots_in_page() {
  while (slots_in_page_ == 0 && slots_started_ < shape_.slots) {
    const std::optional<StoredPage> page = pages_.next();
    if (!page) break;
    const PageHeader& header = page->header;
    if (header.type == PageType::dictionary) {
      if (dictionary_entries_ >= 0) fail_invalid("a column chunk has two dictionaries");
      if (header.encoding != Encoding::plain && header.encoding != Encoding::plain_dictionary)
        fail_encoding(header.encoding);
      dictionary_ = unpack(*page, dictionary_buffer_);
      dictionary_entries_ = header.values;
    } else if (header.values > 0 && (header.type == PageType::data || header.type == PageType::data_v2)) {
      start_page(*page);
    }
  }
  return slots_in_page_;
}

void ChunkReader::read_definitions(std::span<std::uint32_t> into) {
  assert(std::ssize(into) <= slots_in_page_ && shape_.max_definition > 0);
  read_levels(definitions_, shape_.max_definition, into);
  slots_in_page_ -= std::ssize(into);
}

bool ChunkReader::skip_definitions(std::uint32_t level, std::int64_t count) {
  assert(count <= slots_in_page_);
  if (shape_.max_definition > 0 && !definitions_.skip_repeats(level, count)) return false;
  slots_in_page_ -= count;
  return true;
}

void ChunkReader::read_repetitions(std::span<std::uint32_t> into) {
  read_levels(repetitions_, shape_.max_repetition, into);
}

void ChunkReader::read_indices(std::span<std::uint32_t> into) {
  runs_.read(into);
  if (!into.empty() && std::cmp_greater_equal(greatest_of(into), dictionary_entries_))
    fail_invalid("a page has an index beyond its dictionary");
}

std::string_view& ChunkReader::plain_values() {
  if (encoding_ != Encoding::plain) fail_encoding(encoding_);
  return values_;
}

void ChunkReader::read_booleans(std::span<std::uint32_t> into) {
  if (encoding_ == Encoding::rle) return read_levels(runs_, 1, into);
  const std::string_view bits = plain_values();
  const std::size_t first = booleans_read_;
  booleans_read_ += into.size();
  if (booleans_read_ > 8 * bits.size()) fail_invalid("a page holds fewer values than its header says");
  for (std::size_t i = 0; i < into.size(); ++i)
    into[i] = (static_cast<std::uint8_t>(bits[(first + i) / 8]) >> ((first + i) % 8)) & 1U;
}

}  // namespace icekeel::pages
