#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "pages/codecs.h"
#include "pages/hybrid.h"
#include "pages/read/page_stream.h"
#include "pages/source_page.h"

namespace icekeel::pages {

/// What a column chunk's footer says of it, and what is wanted of it.
struct ChunkShape {
  Compression codec = Compression::UNCOMPRESSED;
  /// The number of levels.
  std::int64_t slots = 0;
  std::uint32_t max_definition = 0;
  std::uint32_t max_repetition = 0;
  /// Whether `take_source_page` is wanted.
  bool keeps_pages = false;
};

/// A cursor over the levels and values of one column chunk, a page at a time. It decodes the plain,
/// dictionary and RLE encodings. Whatever the bytes, it throws rather than give a level or an index that is
/// out of range. It must not be moved once it has read a page.
class ChunkReader {
 public:
  ChunkReader(PageStream pages, const ChunkShape& shape) : pages_(std::move(pages)), shape_(shape) {}

  /// In the whole chunk.
  std::int64_t slots() const { return shape_.slots; }
  /// How many slots are left in the page, after moving to the next if none was. Zero at the end of the chunk.
  std::int64_t slots_in_page();
  /// The same without moving on, for whoever has yet to read the values of the last slots.
  std::int64_t slots_in_page_left() const { return slots_in_page_; }

  /// These use up slots, and none may read past the page. Repetition levels may be read ahead of them.
  void read_definitions(std::span<std::uint32_t> into);
  /// Skips the next slots if it is quick to see that they all have this definition level.
  bool skip_definitions(std::uint32_t level, std::int64_t count);
  void read_repetitions(std::span<std::uint32_t> into);

  /// The page that was last moved to, once, if it is plain and large enough to be worth compressing only
  /// once.
  std::shared_ptr<const SourcePage> take_source_page() { return std::exchange(source_page_, nullptr); }

  /// Whether the page holds indices into the dictionary.
  bool has_indices() const { return encoding_ == Encoding::rle_dictionary; }
  void read_indices(std::span<std::uint32_t> into);
  /// The entries in the plain encoding, followed by `padding_bytes`.
  std::string_view dictionary() const { return dictionary_; }
  std::int64_t dictionary_entries() const { return dictionary_entries_; }

  /// The values that are left of a plain page, followed by `padding_bytes`. The caller removes those that it
  /// reads.
  std::string_view& plain_values();
  void read_booleans(std::span<std::uint32_t> into);

 private:
  std::string_view unpack(const StoredPage& page, std::string& buffer) const;
  void start_page(const StoredPage& page);

  PageStream pages_;
  ChunkShape shape_;
  std::int64_t slots_started_ = 0;
  std::int64_t slots_in_page_ = 0;

  std::string dictionary_buffer_;
  std::string_view dictionary_;
  /// Negative if the chunk has no dictionary.
  std::int64_t dictionary_entries_ = -1;

  std::string page_buffer_;
  std::shared_ptr<const SourcePage> source_page_;
  Encoding encoding_ = Encoding::plain;
  HybridDecoder definitions_;
  HybridDecoder repetitions_;
  /// Indices, or booleans in the RLE encoding.
  HybridDecoder runs_;
  std::string_view values_;
  std::size_t booleans_read_ = 0;
};

}  // namespace icekeel::pages
