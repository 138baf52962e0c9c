#include "pages/write/chunk_writer.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "pages/buffers.h"
#include "pages/hybrid.h"
#include "pages/write/serialised.h"

namespace icekeel::pages {
namespace {

/// The limits of a page and of the dictionary are checked after this many rows.
constexpr std::int64_t rows_between_checks = 2048;
constexpr std::uint32_t not_looked_up = UINT32_MAX;

template <typename Item>
constexpr bool is_bytes = std::is_same_v<Item, std::string_view>;
template <typename Item>
constexpr bool is_boolean = std::is_same_v<Item, std::uint8_t>;

template <typename Item>
parquet::EncodedStatistics encoded_bounds(const Bounds<Item>& bounds) {
  parquet::EncodedStatistics encoded;
  if (!bounds.is_set || bounds.nans > 0) return encoded;
  if constexpr (is_bytes<Item>) {
    encoded.set_min(bounds.least).set_max(bounds.greatest);
  } else {
    std::string least;
    std::string greatest;
    // Parquet's bounds cover both zeros if they cover either.
    append(least, bounds.least == 0 ? static_cast<Item>(-0.0) : bounds.least);
    append(greatest, bounds.greatest == 0 ? Item{0} : bounds.greatest);
    encoded.set_min(std::move(least)).set_max(std::move(greatest));
  }
  return encoded;
}

std::span<std::uint32_t> more_indices(std::vector<std::uint32_t>& indices, std::size_t count) {
  indices.resize(indices.size() + count);
  return std::span(indices).last(count);
}

}  // namespace

template <typename Item>
ChunkWriter<Item>::ChunkWriter(const parquet::ColumnDescriptor& column, const ChunkSettings& settings)
    : column_(column), settings_(settings), pages_(column, settings) {
  if (settings.dictionary_bytes > 0 && !is_boolean<Item>)
    dictionary_.emplace(column.physical_type() == parquet::Type::BYTE_ARRAY);
  if (const auto size = settings.bloom_filter; size && !is_boolean<Item>) {
    bloom_filter_ = std::make_unique<parquet::BlockSplitBloomFilter>();
    bloom_filter_->Init(
        parquet::BlockSplitBloomFilter::OptimalNumOfBytes(size->distinct_values, size->false_positive_rate));
  }
  if constexpr (is_bytes<Item>) {
    no_bounds_.is_signed = column.sort_order() == parquet::SortOrder::SIGNED;
    if (settings.has_statistics && column.logical_type()->is_geometry())
      geo_statistics_ = std::make_unique<parquet::geospatial::GeoStatistics>();
  }
  page_bounds_ = chunk_bounds_ = no_bounds_;
}

/// Calls `add(first, count)` for ranges of the values, and closes a page after any that fills it.
template <typename Item>
template <typename ItemAt, typename Add>
void ChunkWriter<Item>::write_in_pages(Slots slots, ItemAt item_at, Add add) {
  std::int64_t max_rows = rows_between_checks;
  for (std::size_t first = 0; !slots.definition.empty();) {
    const auto [some, rows] = pages_.first_rows(slots, std::min(max_rows, pages_.rows_left()));
    std::size_t bytes = some.values * sizeof(Item);
    if constexpr (is_bytes<Item>) {
      bytes = 0;
      for (std::size_t i = first; i < first + some.values; ++i) bytes += item_at(i).size();
    }
    if (rows > 1 && std::cmp_greater(bytes, settings_.page_bytes)) {
      max_rows = rows / 2;
      continue;
    }
    max_rows = std::min(2 * max_rows, rows_between_checks);
    pages_.add_levels(some, rows, static_cast<std::int64_t>(bytes));
    add(first, some.values);
    first += some.values;
    slots = {slots.definition.subspan(some.definition.size()),
             slots.repetition.subspan(some.repetition.size()), slots.values - some.values};

    const bool is_dictionary_full =
        dictionary_ && std::ssize(dictionary_->page()) >= settings_.dictionary_bytes;
    if (is_dictionary_full || pages_.is_full(page_bytes())) close_page();
    if (is_dictionary_full) close_dictionary();
  }
}

template <typename Item>
void ChunkWriter<Item>::write(const Slots& slots, std::span<const Item> items) {
  assert(items.size() == slots.values);
  write_in_pages(
      slots, [=](std::size_t i) { return items[i]; },
      [&](std::size_t first, std::size_t count) { add_items(items.subspan(first, count)); });
}

template <typename Item>
void ChunkWriter<Item>::expect_page(std::shared_ptr<const SourcePage> page) {
  // A page does not say at which level it was compressed, so it cannot be known to have one that was asked
  // for.
  if (dictionary_ || page->codec != settings_.codec || settings_.codec_level ||
      page->is_v2 != settings_.has_v2_pages || page->slots > settings_.page_rows ||
      page->plain_bytes > settings_.page_bytes + (settings_.page_bytes / 4))
    return;
  if (pages_.slots() > 0) close_page();
  pages_.expect(std::move(page));
}

template <typename Item>
void ChunkWriter<Item>::set_entries(std::vector<Item> entries) {
  entries_ = std::move(entries);
  remapped_.assign(entries_.size(), not_looked_up);
}

template <typename Item>
void ChunkWriter<Item>::write_indices(const Slots& slots, std::span<const std::int32_t> indices) {
  assert(indices.size() == slots.values);
  const std::span<const Item> entries = entries_;
  const std::span remapped(remapped_);
  std::vector<Item> items;
  const auto add = [&](std::size_t first, std::size_t count) {
    if (!dictionary_ || !is_bytes<Item>) {
      items.resize(count);
      for (std::size_t i = 0; i < count; ++i) items[i] = entries[indices[first + i]];
      return add_items(items);
    }
    const std::span<std::uint32_t> ours = more_indices(indices_, count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::int32_t theirs = indices[first + i];
      if (remapped[theirs] == not_looked_up) [[unlikely]]
        dictionary_->look_up(entries.subspan(theirs, 1), &remapped[theirs]);
      ours[i] = remapped[theirs];
    }
    measure_entries(ours);
  };
  write_in_pages(slots, [=](std::size_t i) { return entries[indices[i]]; }, add);
}

template <typename Item>
void ChunkWriter<Item>::add_items(std::span<const Item> items) {
  if (items.empty()) return;
  if (!dictionary_) return add_plain(items);
  const std::span<std::uint32_t> indices = more_indices(indices_, items.size());
  dictionary_->look_up(items, indices.data());
  is_bytes<Item> ? measure_entries(indices) : page_bounds_.add(items);
}

template <typename Item>
void ChunkWriter<Item>::add_plain(std::span<const Item> items) {
  page_bounds_.add(items);
  observe(items);
  if constexpr (is_boolean<Item>) {
    indices_.append_range(items);
  } else if constexpr (is_bytes<Item>) {
    const std::size_t length_bytes =
        column_.physical_type() == parquet::Type::BYTE_ARRAY ? sizeof(std::uint32_t) : 0;
    std::size_t bytes = length_bytes * items.size();
    for (const std::string_view item : items) bytes += item.size();
    char* into = extend(plain_, bytes);
    for (const std::string_view item : items) {
      const auto length = static_cast<std::uint32_t>(item.size());
      if (length_bytes > 0) std::memcpy(into, &length, sizeof length);
      into = std::ranges::copy(item, into + length_bytes).out;
    }
  } else {
    plain_.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
  }
}

/// Compares each string of the dictionary once for a page, however often the page has it.
template <typename Item>
void ChunkWriter<Item>::measure_entries(std::span<const std::uint32_t> indices) {
  is_measured_.resize(dictionary_->size());
  std::uint8_t* const is_measured = is_measured_.data();
  std::vector<Item> first_seen;
  for (const std::uint32_t index : indices) {
    if (is_measured[index] != 0) [[likely]]
      continue;
    is_measured[index] = 1;
    first_seen.push_back((*dictionary_)[index]);
  }
  page_bounds_.add(first_seen);
}

/// Takes each distinct value of the chunk at least once.
template <typename Item>
void ChunkWriter<Item>::observe(std::span<const Item> items) {
  if constexpr (!is_boolean<Item>) {
    if (bloom_filter_) {
      for (const Item item : items) bloom_filter_->InsertHash(bloom_filter_->Hash(item));
    }
  }
  if constexpr (is_bytes<Item>) {
    if (!geo_statistics_) return;
    for (const parquet::ByteArray geometry : items) geo_statistics_->Update(&geometry, 1);
  }
}

template <typename Item>
int ChunkWriter<Item>::index_width() const {
  return dictionary_ ? std::bit_width(std::max(dictionary_->size(), 2U) - 1) : 1;
}

/// A bit for each level also bounds the memory of a page that has few values.
template <typename Item>
std::int64_t ChunkWriter<Item>::page_bytes() const {
  return std::ssize(plain_) + (((std::ssize(indices_) * index_width()) + pages_.slots()) / 8);
}

template <typename Item>
std::int64_t ChunkWriter<Item>::estimated_bytes() const {
  return pages_.size_bytes() + page_bytes() + (dictionary_ ? std::ssize(dictionary_->page()) : 0);
}

template <typename Item>
std::int64_t ChunkWriter<Item>::memory_bytes() const {
  return pages_.size_bytes() +
         static_cast<std::int64_t>(pages_.level_memory_bytes() + plain_.capacity() +
                                   (indices_.capacity() * sizeof(std::uint32_t)) +
                                   (dictionary_ ? dictionary_->memory_bytes() : 0) +
                                   (bloom_filter_ ? bloom_filter_->GetBitsetSize() : 0));
}

template <typename Item>
void ChunkWriter<Item>::close_page() {
  if (dictionary_) {
    plain_ += static_cast<char>(index_width());
    append_hybrid(plain_, indices_, index_width());
  } else if (is_boolean<Item>) {
    const std::size_t groups = (indices_.size() + group_values - 1) / group_values;
    indices_.resize(groups * group_values);
    pack_groups(indices_.data(), groups, 1, extend(plain_, groups));
  }
  pages_.close_page(dictionary_ ? Encoding::rle_dictionary : Encoding::plain, plain_,
                    encoded_bounds(page_bounds_));
  chunk_bounds_.add(std::exchange(page_bounds_, no_bounds_));
  plain_.clear();
  indices_.clear();
  is_measured_.clear();
}

template <typename Item>
void ChunkWriter<Item>::close_dictionary() {
  for (std::uint32_t i = 0; (bloom_filter_ || geo_statistics_) && i < dictionary_->size(); ++i)
    observe(std::array{(*dictionary_)[i]});
  pages_.set_dictionary(dictionary_->page(), dictionary_->size());
  dictionary_.reset();
}

template <typename Item>
Chunk ChunkWriter<Item>::finish() {
  if (pages_.slots() > 0) close_page();
  if (dictionary_) close_dictionary();
  Chunk chunk = pages_.finish(encoded_bounds(chunk_bounds_));
  if (bloom_filter_) {
    bloom_filter_->FoldToTargetFpp(settings_.bloom_filter->false_positive_rate);
    chunk.bloom_filter = serialised([&](auto* stream) { bloom_filter_->WriteTo(stream); });
  }
  if (geo_statistics_) chunk.geo_statistics = geo_statistics_->Encode();
  return chunk;
}

template class ChunkWriter<std::uint8_t>;
template class ChunkWriter<std::int32_t>;
template class ChunkWriter<std::int64_t>;
template class ChunkWriter<float>;
template class ChunkWriter<double>;
template class ChunkWriter<std::string_view>;

}  // namespace icekeel::pages
