#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/store.h"
#include "pages/page_header.h"

namespace icekeel::pages {

/// A page as it is stored.
struct StoredPage {
  PageHeader header;
  std::string_view bytes;
};

/// The pages of one column chunk, each checked against its checksum if it has one.
class PageStream {
 public:
  /// The source must outlive the stream.
  explicit PageStream(std::string_view chunk) : held_(chunk) {}
  PageStream(const io::InputFile& file, io::ByteRange chunk) : file_(&file), unread_(chunk) {}

  /// Nothing at the end of the chunk. The page's bytes are valid until the next call.
  std::optional<StoredPage> next();
  std::int64_t bytes_left() const { return std::ssize(held_) + unread_.length; }

 private:
  void hold_at_least(std::int64_t bytes);

  const io::InputFile* file_ = nullptr;
  io::ByteRange unread_;
  std::string buffer_;
  /// The bytes that were read and not yet passed on.
  std::string_view held_;
};

}  // namespace icekeel::pages
