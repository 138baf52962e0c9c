#pragma once

#include "input/text/byte_stream.h"

namespace icekeel {

/// A file's text as valid UTF-8, without a byte order mark.
///
/// Its encoding is that of its mark, or else the one given. Otherwise it is UTF-16 if it has the zeros of
/// one; UTF-8 if its first piece that is not ASCII is valid as that; or Windows-1252 if that piece looks
/// Western.
class TextStream {
 public:
  TextStream(std::shared_ptr<const InputFile> file, std::string encoding);

  /// Appends more to `text`, which starts on the line `line`. False at the end.
  bool append_to(std::string& text, std::int64_t line);
  /// Nothing but its look says that it is Windows-1252.
  bool is_guessed() const { return is_guessed_; }

 private:
  void read_mark();
  void convert_from(const std::string& encoding);
  bool convert(std::string& text, bool is_last);
  bool pass_utf8(std::string& text, bool is_last);

  ByteStream bytes_;
  std::string encoding_;
  std::string pending_;
  std::shared_ptr<void> converter_;
  bool has_started_ = false;
  bool is_guessed_ = false;
};

}  // namespace icekeel
