#pragma once

#include "input/text/byte_stream.h"

namespace icekeel::input {

/// A file's text as valid UTF-8, without a byte order mark.
class TextStream {
 public:
  /// `encoding` is an iconv name, and empty means UTF-8. A file with a UTF-8 byte order mark is read as UTF-8
  /// whatever `encoding` says.
  TextStream(std::shared_ptr<const io::InputFile> file, const std::string& encoding);

  /// Appends more to `text`, which starts on the line `line`. False at the end.
  bool append_to(std::string& text, std::int64_t line);

 private:
  bool convert(std::string& text, bool is_last);

  ByteStream bytes_;
  /// Read, and not yet converted.
  std::string pending_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  bool has_started_ = false;
};

}  // namespace icekeel::input
