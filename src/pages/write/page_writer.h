#pragma once

#include <parquet/page_index.h>
#include <parquet/schema.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "pages/codecs.h"
#include "pages/page_header.h"
#include "pages/source_page.h"
#include "pages/write/chunk.h"

namespace icekeel::pages {

/// The size of a bloom filter, before it is folded to fit its values.
struct BloomFilterSize {
  std::int64_t distinct_values = 0;
  double false_positive_rate = 0;
};

/// How to write a column chunk.
struct ChunkSettings {
  Compression codec = Compression::UNCOMPRESSED;
  std::optional<int> codec_level;
  std::int64_t page_bytes = 0;
  std::int64_t page_rows = 0;
  /// Once the dictionary has this size, the other pages are plain. Zero for no dictionary.
  std::int64_t dictionary_bytes = 0;
  bool has_v2_pages = false;
  bool has_statistics = true;
  std::optional<BloomFilterSize> bloom_filter;
};

/// The levels of some whole rows of a column, and how many of them have a value.
struct Slots {
  std::span<const std::int16_t> definition;
  /// It is not read for a column outside lists and maps.
  std::span<const std::int16_t> repetition;
  std::size_t values = 0;
};

/// The part of a chunk's writer that is the same for every type: levels, compression, headers and the page
/// index.
class PageWriter {
 public:
  /// The column must outlive the writer.
  PageWriter(const parquet::ColumnDescriptor& column, const ChunkSettings& settings);

  /// The first slots of `slots`, which make at most `max_rows` rows; and how many rows they make.
  std::pair<Slots, std::int64_t> first_rows(const Slots& slots, std::int64_t max_rows) const;
  void add_levels(const Slots& slots, std::int64_t rows, std::int64_t text_bytes);

  /// Of the open page.
  std::int64_t slots() const { return slots_; }
  /// Of the closed pages.
  std::int64_t size_bytes() const { return chunk_.size_bytes; }
  std::size_t level_memory_bytes() const {
    return (definitions_.capacity() + repetitions_.capacity()) * sizeof(std::int16_t);
  }

  /// The next page is likely to equal this one.
  void expect(std::shared_ptr<const SourcePage> page) { expected_ = std::move(page); }
  /// Whether the open page should be closed, now that its values have this size.
  bool is_full(std::int64_t bytes) const {
    return rows_left() == 0 || bytes >= settings_.page_bytes * (expected_ ? 2 : 1);
  }
  std::int64_t rows_left() const { return (expected_ ? expected_->slots : settings_.page_rows) - rows_; }

  /// `bounds` needs only its minimum and maximum.
  void close_page(Encoding encoding, std::string_view values, const parquet::EncodedStatistics& bounds);
  void set_dictionary(std::string_view entries, std::uint32_t count);
  /// The last page must be closed.
  Chunk finish(const parquet::EncodedStatistics& bounds);

 private:
  std::int32_t append_levels(std::string& page, std::span<const std::int16_t> levels, std::int16_t max_level,
                             std::vector<std::int64_t>& histogram) const;
  std::string stored_page(PageHeader header, std::string_view levels, std::string_view rest);

  const parquet::ColumnDescriptor& column_;
  ChunkSettings settings_;
  Chunk chunk_;
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index_;
  std::int64_t chunk_rows_ = 0;
  std::int64_t chunk_nulls_ = 0;

  // The open page. Its definition levels are kept only if it has a null.
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  std::int64_t rows_ = 0;
  std::int64_t slots_ = 0;
  std::int64_t nulls_ = 0;
  std::int64_t text_bytes_ = 0;
  std::shared_ptr<const SourcePage> expected_;
};

}  // namespace icekeel::pages
