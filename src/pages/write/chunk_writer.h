#pragma once

#include <parquet/bloom_filter.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pages/write/bounds.h"
#include "pages/write/dictionary.h"
#include "pages/write/page_writer.h"

namespace icekeel::pages {

/// An encoder of one column chunk. It uses only the plain and dictionary encodings, which every engine reads.
///
/// `Item` is the column's physical type: `uint8_t` for booleans, a number, or `string_view` for bytes of
/// either a fixed or a varying length.
template <typename Item>
class ChunkWriter {
 public:
  /// The column must outlive the writer.
  ChunkWriter(const parquet::ColumnDescriptor& column, const ChunkSettings& settings);

  /// There is an item for each slot that has a value.
  void write(const Slots& slots, std::span<const Item> items);
  /// The same, with the items as indices into the entries that were last set.
  void write_indices(const Slots& slots, std::span<const std::int32_t> indices);
  /// Each entry is looked up once, when an index first names it. Strings must last until the next entries are
  /// set.
  void set_entries(std::vector<Item> entries);

  /// The next rows came from this page. If it suits the settings, they get a page of their own, which may
  /// then equal it.
  void expect_page(std::shared_ptr<const SourcePage> page);

  /// The chunk's size so far, with the open page and the dictionary not yet compressed.
  std::int64_t estimated_bytes() const;
  std::int64_t memory_bytes() const;

  /// There must be at least one row. A chunk that holds a NaN gets no bounds, as in Java: Parquet records no
  /// count of NaNs, so readers would skip it.
  Chunk finish();
  /// The bounds of every item, once the chunk is finished.
  const Bounds<Item>& bounds() const { return chunk_bounds_; }

 private:
  template <typename ItemAt, typename Add>
  void write_in_pages(Slots slots, ItemAt item_at, Add add);
  void add_items(std::span<const Item> items);
  void add_plain(std::span<const Item> items);
  void measure_entries(std::span<const std::uint32_t> indices);
  void observe(std::span<const Item> items);
  std::int64_t page_bytes() const;
  int index_width() const;
  void close_page();
  void close_dictionary();

  const parquet::ColumnDescriptor& column_;
  ChunkSettings settings_;
  PageWriter pages_;
  /// Absent once it is full, or if the chunk has none.
  std::optional<Dictionary<Item>> dictionary_;
  std::unique_ptr<parquet::BlockSplitBloomFilter> bloom_filter_;
  std::unique_ptr<parquet::geospatial::GeoStatistics> geo_statistics_;
  Bounds<Item> no_bounds_;
  Bounds<Item> chunk_bounds_;

  std::vector<Item> entries_;
  /// The index of each entry in this chunk's dictionary.
  std::vector<std::uint32_t> remapped_;

  // The open page has indices or plain values. Booleans are held as indices.
  std::vector<std::uint32_t> indices_;
  std::string plain_;
  Bounds<Item> page_bounds_;
  /// For each string of the dictionary, whether the open page's bounds cover it.
  std::vector<std::uint8_t> is_measured_;
};

}  // namespace icekeel::pages
