#include "pages/read/page_stream.h"

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "pages/buffers.h"
#include "pages/codecs.h"

namespace icekeel::pages {

void PageStream::hold_at_least(std::int64_t bytes) {
  constexpr std::int64_t shortest_read = 64 * kib;
  /// Enough for the next header too, as a rule.
  constexpr std::int64_t header_bytes = 256;
  if (std::ssize(held_) >= bytes) return;
  if (bytes > bytes_left()) fail_invalid("a page runs past the end of its column chunk");
  const std::int64_t length =
      std::min(unread_.length, std::max(bytes - std::ssize(held_) + header_bytes, shortest_read));
  buffer_.erase(0, buffer_.size() - held_.size());
  if (file_->read_at(unread_.offset, {extend(buffer_, length), static_cast<std::size_t>(length)}) != length)
    fail_invalid("the file is cut short");
  unread_ = {unread_.offset + length, unread_.length - length};
  held_ = buffer_;
}

std::optional<StoredPage> PageStream::next() {
  if (bytes_left() == 0) return std::nullopt;
  std::optional<PageHeader> header = take_page_header(held_);
  for (; !header; header = take_page_header(held_))
    hold_at_least(std::max(std::ssize(held_) + 1, std::min(2 * std::ssize(held_), bytes_left())));
  hold_at_least(header->compressed_bytes);
  const std::string_view bytes = held_.substr(0, header->compressed_bytes);
  held_.remove_prefix(bytes.size());
  if (header->crc && *header->crc != page_crc(bytes)) fail_invalid("a page does not match its CRC checksum");
  return StoredPage{*header, bytes};
}

}  // namespace icekeel::pages
