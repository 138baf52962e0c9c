#include <arrow/array/array_binary.h>
#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>

#include <algorithm>
#include <cstring>

#include "base/bytes.h"
#include "pages/buffers.h"
#include "rows/arrow_status.h"
#include "rows/read/parquet/decode/value_builders.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {
namespace {

/// Strings up to this length are copied as one block of it, which needs no branch on the length.
constexpr std::size_t short_bytes = pages::padding_bytes;

/// Strings side by side, and where each ends.
class Strings {
 public:
  std::int64_t count() const { return std::max<std::int64_t>(ends_.length() - 1, 0); }
  std::int64_t bytes() const { return bytes_.length(); }

  /// Calls `next()` for each string, which must be followed by `short_bytes` that can be read.
  template <typename Next>
  void append(std::int64_t count, std::int64_t expected, std::int64_t likely_length, Next next) {
    if (ends_.length() == 0) {
      check(ends_.Reserve(std::max(count, expected) + 1));
      ends_.UnsafeAppend(0);
      check(bytes_.Reserve(std::min(expected * likely_length, max_first_bytes) + std::int64_t{short_bytes}));
    }
    check(ends_.Reserve(count));
    std::int32_t* const ends = ends_.mutable_data() + ends_.length();
    char* start = bytes_.mutable_data_as<char>();
    std::size_t room = bytes_.capacity() - short_bytes;
    std::size_t size = bytes_.length();
    for (std::int64_t i = 0; i < count; ++i) {
      const std::string_view text = next();
      if (size + text.size() > room) [[unlikely]] {
        set_size(size);
        check(bytes_.Reserve(static_cast<std::int64_t>(text.size() + short_bytes)));
        start = bytes_.mutable_data_as<char>();
        room = bytes_.capacity() - short_bytes;
      }
      if (text.size() <= short_bytes) {
        std::memcpy(start + size, std::to_address(text.begin()), short_bytes);
      } else {
        text.copy(start + size, text.size());
      }
      size += text.size();
      ends[i] = static_cast<std::int32_t>(size);
    }
    set_size(size);
    ends_.bytes_builder()->UnsafeAdvance(count * std::int64_t{sizeof(std::int32_t)});
  }

  /// Removes the strings from the start of `page`, which has the plain encoding.
  void append_plain(std::string_view& page, std::int64_t count, std::int64_t expected,
                    std::int64_t likely_length) {
    ByteReader reader(page);
    append(count, expected, likely_length, [&] { return reader.take_text(); });
    page = reader.rest();
  }

  ArrayPtr finish(const std::shared_ptr<arrow::DataType>& type, const Outline& outline) {
    if (ends_.length() == 0) check(ends_.Append(0));
    BufferPtr ends = checked(ends_.Finish(/*shrink_to_fit=*/false));
    if (outline.nulls > 0) ends = with_nulls(*ends, outline);
    return arrow::MakeArray(arrow::ArrayData::Make(
        type, outline.length,
        {outline.validity, std::move(ends), checked(bytes_.Finish(/*shrink_to_fit=*/false))}, outline.nulls));
  }

 private:
  static constexpr std::int64_t max_first_bytes = std::int64_t{4} << 20;

  static BufferPtr with_nulls(const arrow::Buffer& ends, const Outline& outline) {
    BufferPtr spaced =
        checked(arrow::AllocateBuffer((outline.length + 1) * std::int64_t{sizeof(std::int32_t)}));
    const auto* from = ends.data_as<std::int32_t>();
    auto* into = spaced->mutable_data_as<std::int32_t>();
    *into++ = 0;
    for (std::int64_t left = outline.length;
         std::uint64_t word : outline.validity->span_as<std::uint64_t>()) {
      for (std::int64_t bits = std::min<std::int64_t>(left, 64); bits > 0; --bits, word >>= 1)
        *into++ = *(from += word & 1);
      left -= 64;
    }
    return spaced;
  }

  void set_size(std::size_t size) {
    if (size > INT32_MAX) fail_invalid("a value is over 2 GiB");
    bytes_.UnsafeAdvance(static_cast<std::int64_t>(size) - bytes_.length());
  }

  arrow::TypedBufferBuilder<std::int32_t> ends_;
  arrow::BufferBuilder bytes_;
};

/// Indices stay indices until a plain page follows them, or the array turns out not to keep its dictionary.
class StringBuilder final : public ValueBuilder {
 public:
  StringBuilder(std::shared_ptr<arrow::DataType> type, bool keeps_dictionary)
      : type_(std::move(type)), keeps_dictionary_(keeps_dictionary) {}

  void append(pages::ChunkReader& reader, std::int64_t count, std::int64_t expected) override {
    if (!reader.has_indices()) {
      copy_entries(expected);
      std::string_view& page = reader.plain_values();
      strings_.append_plain(page, count, expected, std::ssize(page) / (reader.slots_in_page_left() + count));
      return;
    }
    read_entries(reader);
    indices_.resize(indices_.size() + count);
    const auto indices = std::span(indices_).last(count);
    reader.read_indices(indices);
    if (longest_ <= std::int64_t{short_bytes}) {
      index_text_bytes_ += count * longest_;
    } else {
      for (const std::uint32_t index : indices) index_text_bytes_ += std::ssize(entries_[index]);
    }
  }

  ArrayPtr finish(const Outline& outline) override {
    // A batch of a few rows is likely to be joined with others, and would lose its dictionary there.
    constexpr std::int64_t fewest_rows = 1024;
    if (!keeps_dictionary_ || strings_.count() > 0 || indices_.empty() || outline.length < fewest_rows) {
      copy_entries(0);
      return strings_.finish(type_, outline);
    }
    if (!dictionary_) {
      Strings entries;
      entries.append(std::ssize(entries_), std::ssize(entries_), mean_,
                     [entry = entries_.begin()] mutable { return *entry++; });
      dictionary_ = entries.finish(type_, {.length = std::ssize(entries_)});
    }
    index_text_bytes_ = 0;
    const BufferPtr indices = arrow::Buffer::FromVector(std::exchange(indices_, {}));
    indices_.reserve(indices->size() / sizeof(std::uint32_t));
    const auto data = arrow::ArrayData::Make(
        arrow::dictionary(arrow::int32(), type_), outline.length,
        {outline.validity, spread(indices, sizeof(std::uint32_t), outline)}, outline.nulls);
    data->dictionary = dictionary_->data();
    return arrow::MakeArray(data);
  }

  std::int64_t fitting_slots(pages::ChunkReader& reader, std::int64_t max_bytes) override {
    const std::int64_t slots = reader.slots_in_page();
    if (slots == 0) return 1;
    if (reader.has_indices()) read_entries(reader);
    // A plain page is in memory already, so a wrong guess can only double its size.
    const std::int64_t length = reader.has_indices() ? longest_ : std::ssize(reader.plain_values()) / slots;
    return std::clamp<std::int64_t>(max_bytes / (length + 1), 1, slots);
  }

  std::int64_t text_bytes() const override { return strings_.bytes() + index_text_bytes_; }

 private:
  void read_entries(const pages::ChunkReader& reader) {
    if (!entries_.empty() || reader.dictionary_entries() == 0) return;
    // Whoever gets the arrays works through the dictionary, which must cost less than the rows would.
    keeps_dictionary_ = keeps_dictionary_ &&
                        reader.dictionary_entries() <= std::min(reader.slots() / 2, 2 * max_rows_per_batch);
    ByteReader page(reader.dictionary());
    entries_.reserve(std::min(reader.dictionary_entries(), std::ssize(page.rest()) / 4));
    for (std::int64_t i = 0; i < reader.dictionary_entries(); ++i)
      longest_ = std::max(longest_, std::ssize(entries_.emplace_back(page.take_text())));
    mean_ = (std::ssize(reader.dictionary()) / std::ssize(entries_)) - 2;
  }

  void copy_entries(std::int64_t expected) {
    if (indices_.empty()) return;
    strings_.append(
        std::ssize(indices_), std::max(expected, std::ssize(indices_)), mean_,
        [entries = entries_.data(), index = indices_.data()] mutable { return entries[*index++]; });
    indices_.clear();
    index_text_bytes_ = 0;
  }

  std::shared_ptr<arrow::DataType> type_;
  bool keeps_dictionary_;
  /// These point into the reader's dictionary page.
  std::vector<std::string_view> entries_;
  std::int64_t longest_ = 0;
  /// A little more than the entries' mean length.
  std::int64_t mean_ = 0;
  ArrayPtr dictionary_;

  Strings strings_;
  /// These come after `strings_`.
  std::vector<std::uint32_t> indices_;
  std::int64_t index_text_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ValueBuilder> make_string_builder(std::shared_ptr<arrow::DataType> type,
                                                  bool keeps_dictionary) {
  return std::make_unique<StringBuilder>(std::move(type), keeps_dictionary);
}

}  // namespace icekeel::rows
