#include <algorithm>

#include "base/limits.h"
#include "base/units.h"
#include "format/avro/container.h"
#include "rows/read/avro/avro_rows.h"
#include "rows/read/stored_file.h"

namespace icekeel::rows {
namespace {

/// How much is read at once. The header, which holds the schema, must fit.
constexpr std::int64_t window_bytes = 8 * mib;

class AvroFile final : public StoredFile {
 public:
  explicit AvroFile(std::shared_ptr<const io::InputFile> input)
      : input_(std::move(input)),
        start_(read_range(*input_, 0, std::min(input_->size(), window_bytes))),
        container_(start_),
        schema_(avro::parse_schema(container_.schema_json())),
        offset_(std::ssize(start_) - std::ssize(container_.unread())),
        window_(container_.unread()) {
    fields_ = describe_avro_fields(*schema_);
  }

  std::vector<Field> columns() const { return describe_avro_columns(*schema_); }

  /// Rows can only be counted from the start, so the first part holds them all.
  GroupCounts start(const Predicate& /*filter*/, FilePart part) override {
    if (part.index == 0) rows_.emplace(*schema_, fields_);
    return {};
  }

  std::optional<StoredRows> next() override {
    if (!rows_) return std::nullopt;
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    for (; count < max_rows_per_batch && bytes < window_bytes && has_record(); ++count, --records_left_) {
      const char* const before = block_.position();
      rows_->read_record(block_);
      bytes += block_.position() - before;
    }
    if (count == 0) {
      row_count_ = position_;
      return std::nullopt;
    }
    return StoredRows{rows_->take(), std::exchange(position_, position_ + count)};
  }

 private:
  /// The next `length` bytes of the file, or as many as it has.
  std::string_view peek(std::int64_t length) {
    const std::int64_t left = input_->size() - offset_;
    if (std::ssize(window_) < std::min(length, left)) {
      buffer_ = read_range(*input_, offset_, std::min(std::max(length, window_bytes), left));
      window_ = buffer_;
    }
    return window_.substr(0, length);
  }

  bool has_record() {
    constexpr std::int64_t framing_bytes = 10 + 10 + 16;  // Two numbers and a sync marker.
    while (records_left_ == 0) {
      if (block_.remaining() != 0) fail_invalid("a block is garbled: it has bytes beyond its records");
      if (offset_ == input_->size()) return false;
      avro::Cursor header(peek(framing_bytes));
      header.read_long();
      const std::int64_t length = std::clamp<std::int64_t>(header.read_long(), 0, limits::avro_block_bytes);
      const std::string_view stored = peek(length + framing_bytes);
      container_.continue_with(stored);
      const avro::Container::Block block = container_.next_block().value();
      const std::size_t used = stored.size() - container_.unread().size();
      window_.remove_prefix(used);
      offset_ += static_cast<std::int64_t>(used);
      if (block.records > block.bytes.size() + (1 << 20))
        fail_invalid("a block claims {} records", block.records);
      block_ = avro::Cursor(block.bytes);
      records_left_ = block.records;
    }
    return true;
  }

  std::shared_ptr<const io::InputFile> input_;
  std::string start_;
  avro::Container container_;
  std::shared_ptr<const avro::Node> schema_;
  std::optional<AvroRows> rows_;

  /// The offset of the next block. `window_` holds the bytes that have been read from there on.
  std::int64_t offset_;
  std::string_view window_;
  std::string buffer_;

  avro::Cursor block_;
  std::size_t records_left_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace

std::vector<Field> avro_columns(std::shared_ptr<const io::InputFile> input) {
  return AvroFile(std::move(input)).columns();
}

std::unique_ptr<StoredFile> open_avro(std::unique_ptr<io::InputFile> input) {
  return std::make_unique<AvroFile>(std::move(input));
}

}  // namespace icekeel::rows
