#include "pages/write/page_writer.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "base/error.h"
#include "base/vectorised.h"
#include "pages/hybrid.h"
#include "pages/write/serialised.h"

namespace icekeel::pages {
namespace {

/// Longer bounds are left out, as in Java.
constexpr std::size_t max_bound_bytes = 4096;

std::size_t count_level(std::span<const std::int16_t> levels, std::int16_t level) {
  return vectorised([=] {
    std::uint32_t count = 0;
    for (const std::int16_t other : levels) count += other == level ? 1 : 0;
    return count;
  });
}

std::int32_t page_size(std::size_t bytes) {
  if (bytes > INT32_MAX)
    fail_invalid("a row has more than 2 GiB in this column, which no Parquet page can hold");
  return static_cast<std::int32_t>(bytes);
}

parquet::EncodedStatistics with_nulls(parquet::EncodedStatistics bounds, std::int64_t nulls,
                                      std::int64_t slots) {
  bounds.set_null_count(nulls);
  bounds.all_null_value = nulls == slots;
  bounds.ApplyStatSizeLimits(max_bound_bytes);
  if (!bounds.has_min || !bounds.has_max) {
    bounds.ClearMinMax();
  } else {
    bounds.is_min_value_exact = bounds.is_max_value_exact = true;
  }
  return bounds;
}

}  // namespace

PageWriter::PageWriter(const parquet::ColumnDescriptor& column, const ChunkSettings& settings)
    : column_(column), settings_(settings) {
  if (settings.has_statistics && column.sort_order() != parquet::SortOrder::UNKNOWN)
    column_index_ = parquet::ColumnIndexBuilder::Make(&column);
  chunk_.sizes = *parquet::SizeStatistics::Make(&column);
}

std::pair<Slots, std::int64_t> PageWriter::first_rows(const Slots& slots, std::int64_t max_rows) const {
  std::size_t count = std::min<std::size_t>(slots.definition.size(), max_rows);
  auto rows = static_cast<std::int64_t>(count);
  Slots first;
  if (column_.max_repetition_level() > 0) {
    // A row has at least one slot, so this never counts too many rows.
    rows = static_cast<std::int64_t>(count_level(slots.repetition.first(count), 0));
    while (rows < max_rows && count < slots.repetition.size()) {
      const auto more = slots.repetition.subspan(
          count, std::min<std::size_t>(max_rows - rows, slots.repetition.size() - count));
      rows += static_cast<std::int64_t>(count_level(more, 0));
      count += more.size();
    }
    while (count < slots.repetition.size() && slots.repetition[count] != 0) ++count;
    first.repetition = slots.repetition.first(count);
  }
  first.definition = slots.definition.first(count);
  first.values = slots.values == slots.definition.size()
                     ? count
                     : count_level(first.definition, column_.max_definition_level());
  return {first, rows};
}

void PageWriter::add_levels(const Slots& slots, std::int64_t rows, std::int64_t text_bytes) {
  nulls_ += static_cast<std::int64_t>(slots.definition.size() - slots.values);
  if (nulls_ > 0) {
    definitions_.resize(slots_, column_.max_definition_level());
    definitions_.append_range(slots.definition);
  }
  repetitions_.append_range(slots.repetition);
  slots_ += std::ssize(slots.definition);
  rows_ += rows;
  text_bytes_ += text_bytes;
}

/// No levels mean that all are the greatest.
std::int32_t PageWriter::append_levels(std::string& page, std::span<const std::int16_t> levels,
                                       std::int16_t max_level, std::vector<std::int64_t>& histogram) const {
  if (max_level == 0) return 0;
  const int width = std::bit_width(static_cast<std::uint32_t>(max_level));
  const std::size_t start = page.size() + (settings_.has_v2_pages ? 0 : sizeof(std::int32_t));
  page.resize(start);
  std::int64_t uncounted = slots_;
  if (levels.empty()) {
    append_hybrid_run(page, max_level, slots_, width);
  } else {
    thread_local std::vector<std::uint32_t> widened;
    widened.assign(levels.begin(), levels.end());
    append_hybrid(page, widened, width);
    for (std::int16_t level = 0; level < max_level; ++level) {
      histogram.at(level) = static_cast<std::int64_t>(count_level(levels, level));
      uncounted -= histogram[level];
    }
  }
  histogram.at(max_level) = uncounted;
  const std::int32_t length = page_size(page.size() - start);
  if (!settings_.has_v2_pages) std::memcpy(&page[start - sizeof length], &length, sizeof length);
  return length;
}

/// `levels` are not compressed.
std::string PageWriter::stored_page(PageHeader header, std::string_view levels, std::string_view rest) {
  header.uncompressed_bytes = page_size(levels.size() + rest.size());
  thread_local std::string body;
  body = levels;
  if (const auto source = std::exchange(expected_, nullptr); source && header.is_compressed &&
                                                             source->plain_bytes == std::ssize(rest) &&
                                                             source->plain_hash == hash128(rest)) {
    body += source->compressed;
  } else {
    append_compressed(body, rest, header.is_compressed ? settings_.codec : Compression::UNCOMPRESSED,
                      settings_.codec_level);
  }
  header.compressed_bytes = page_size(body.size());
  header.crc = page_crc(body);
  std::string head;
  append_page_header(head, header);
  chunk_.uncompressed_bytes += std::ssize(head) + header.uncompressed_bytes;
  chunk_.size_bytes += std::ssize(head) + header.compressed_bytes;
  return head + body;
}

void PageWriter::close_page(Encoding encoding, std::string_view values,
                            const parquet::EncodedStatistics& bounds) {
  assert(slots_ > 0);
  parquet::SizeStatistics sizes = *parquet::SizeStatistics::Make(&column_);
  if (sizes.unencoded_byte_array_data_bytes) sizes.unencoded_byte_array_data_bytes = text_bytes_;
  PageHeader header{.values = page_size(slots_), .encoding = encoding};
  thread_local std::string page;
  page.clear();
  const std::int32_t repetition_bytes =
      append_levels(page, repetitions_, column_.max_repetition_level(), sizes.repetition_level_histogram);
  const std::int32_t definition_bytes =
      append_levels(page, definitions_, column_.max_definition_level(), sizes.definition_level_histogram);
  const std::int64_t offset = chunk_.size_bytes;
  if (settings_.has_v2_pages) {
    header.type = PageType::data_v2;
    header.nulls = page_size(nulls_);
    header.rows = page_size(rows_);
    header.repetition_bytes = repetition_bytes;
    header.definition_bytes = definition_bytes;
    header.is_compressed = settings_.codec != Compression::UNCOMPRESSED && !values.empty();
    chunk_.bytes.push_back(stored_page(header, page, values));
  } else {
    chunk_.bytes.push_back(stored_page(header, {}, page += values));
  }

  chunk_.offset_index.push_back(
      {offset, page_size(chunk_.bytes.back().size()), chunk_rows_, sizes.unencoded_byte_array_data_bytes});
  if (column_index_) column_index_->AddPage(with_nulls(bounds, nulls_, slots_), sizes);
  ++chunk_.data_encodings[static_cast<parquet::Encoding::type>(encoding)];
  chunk_.sizes->Merge(sizes);
  chunk_.slots += std::exchange(slots_, 0);
  chunk_rows_ += std::exchange(rows_, 0);
  chunk_nulls_ += std::exchange(nulls_, 0);
  text_bytes_ = 0;
  definitions_.clear();
  repetitions_.clear();
}

void PageWriter::set_dictionary(std::string_view entries, std::uint32_t count) {
  chunk_.bytes.insert(chunk_.bytes.begin(),
                      stored_page({.type = PageType::dictionary, .values = page_size(count)}, {}, entries));
  chunk_.dictionary_bytes = std::ssize(chunk_.bytes.front());
  chunk_.dictionary_encodings[parquet::Encoding::PLAIN] = 1;
  for (PageLocation& page : chunk_.offset_index) page.offset += chunk_.dictionary_bytes;
}

Chunk PageWriter::finish(const parquet::EncodedStatistics& bounds) {
  assert(slots_ == 0);
  if (column_index_) {
    chunk_.statistics = with_nulls(bounds, chunk_nulls_, chunk_.slots);
    // The builder gives up, and writes nothing, if a page has values and no bounds.
    column_index_->Finish();
    chunk_.column_index = serialised([&](auto* stream) { column_index_->WriteTo(stream); });
  }
  if (!chunk_.sizes->is_set()) chunk_.sizes.reset();
  return std::move(chunk_);
}

}  // namespace icekeel::pages
