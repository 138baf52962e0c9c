#include "input/text/text_stream.h"

#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <cerrno>

#include "base/cancellation.h"
#include "base/units.h"

namespace icekeel::input {
namespace {

constexpr std::string_view utf8_mark = "\xef\xbb\xbf";

/// `rest` starts at the bytes that were refused.
std::string encoding_advice(std::string_view rest) {
  using namespace std::string_view_literals;
  if (rest.starts_with("\xff\xfe\0\0"sv))
    return "The file has a UTF-32 byte order mark, so pass --encoding utf-32.";
  if (rest.starts_with("\xff\xfe") || rest.starts_with("\xfe\xff"))
    return "The file has a UTF-16 byte order mark, so pass --encoding utf-16.";
  return "Name the encoding with --encoding, such as windows-1252, windows-1250 or shift_jis.";
}

}  // namespace

TextStream::TextStream(std::shared_ptr<const io::InputFile> file, const std::string& encoding)
    : bytes_(std::move(file)),
      pending_(bytes_.read(utf8_mark.size())),
      encoding_(encoding.empty() || pending_ == utf8_mark ? "UTF-8" : encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorKind::usage, fmt::format("--encoding: there is no encoding '{}'", encoding),
                "Try windows-1252, latin1, utf-16 or shift_jis; `iconv --list` has them all.");
  }
  converter_.reset(converter, ::iconv_close);
}

bool TextStream::convert(std::string& text, bool is_last) {
  // Checking is many times quicker than converting.
  if (encoding_ == "UTF-8" && simdjson::validate_utf8(pending_)) {
    text += pending_;
    pending_.clear();
    return true;
  }
  char* from = pending_.data();
  std::size_t left = pending_.size();
  const std::size_t start = text.size();
  std::size_t room = (4 * left) + 16;
  text.resize(start + room);
  char* to = &text[start];
  const bool is_whole = ::iconv(converter_.get(), &from, &left, &to, &room) != static_cast<std::size_t>(-1);
  const bool may_go_on = errno == EINVAL && !is_last;
  text.resize(text.size() - room);
  pending_.erase(0, pending_.size() - left);
  return is_whole || may_go_on;
}

bool TextStream::append_to(std::string& text, std::int64_t line) {
  check_cancelled();
  std::string piece = bytes_.read(mib);
  const bool is_last = piece.empty();
  if (is_last && pending_.empty()) return false;
  pending_.empty() ? void(pending_ = std::move(piece)) : void(pending_ += piece);
  if (!convert(text, is_last)) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {}: it is not {} text", line + std::ranges::count(text, '\n'), encoding_),
                encoding_advice(pending_));
  }
  while (!has_started_ && text.starts_with(utf8_mark)) text.erase(0, utf8_mark.size());
  has_started_ = true;
  return true;
}

}  // namespace icekeel::input
