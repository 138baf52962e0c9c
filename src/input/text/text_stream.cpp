#include "input/text/text_stream.h"

#include <iconv.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"

namespace icekeel {
namespace {

using namespace std::string_view_literals;

bool is_high(char byte) {
  return static_cast<unsigned char>(byte) >= 0x80;
}

bool has_high_byte(std::string_view bytes) {
  std::uint64_t all = 0;
  for (; bytes.size() >= sizeof all; bytes.remove_prefix(sizeof all)) all |= load<std::uint64_t>(bytes);
  return (all & 0x8080808080808080) != 0 || std::ranges::any_of(bytes, is_high);
}

bool is_letter(char byte) {
  return static_cast<unsigned char>(byte) >= 0xc0 || (!is_high(byte) && std::isalpha(byte) != 0);
}

/// Western text has a letter or a sign beyond ASCII here and there. Other alphabets have runs of them, and
/// Central European ones put letters where this one has rare signs.
bool looks_western(std::string_view bytes) {
  constexpr std::string_view rare = "\x81\x8d\x8f\x90\x9d\xa5\xb3\xb9\xbe\xbf";
  for (std::size_t i = 0, run = 0; i < bytes.size(); ++i) {
    run = is_high(bytes[i]) ? run + 1 : 0;
    const bool is_in_word =
        i > 0 && i + 1 < bytes.size() && is_letter(bytes[i - 1]) && is_letter(bytes[i + 1]);
    // Ł is a pound sign here, and ź a letter that hardly any word has.
    const bool is_polish =
        bytes[i] == '\x9f' || (bytes[i] == '\xa3' && i + 1 < bytes.size() && is_letter(bytes[i + 1]));
    // Some valid UTF-8 among the rest means a damaged file.
    if (run > 3 || is_polish || (is_in_word && rare.contains(bytes[i])) ||
        (run == 1 && first_code_point(bytes.substr(i)).value))
      return false;
  }
  return true;
}

/// How many bytes at the end may be the start of a sequence that the next piece finishes.
std::size_t unfinished_bytes(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(bytes.size(), 3); ++back) {
    const auto byte = static_cast<unsigned char>(bytes[bytes.size() - back]);
    if (byte < 0x80) return 0;
    if (byte >= 0xc0) return back;
  }
  return 0;
}

}  // namespace

TextStream::TextStream(std::shared_ptr<const InputFile> file, std::string encoding)
    : bytes_(std::move(file)), encoding_(std::move(encoding)) {}

void TextStream::convert_from(const std::string& encoding) {
  encoding_ = encoding;
  if (replace_all(lowercase(encoding), "-", "") == "utf8") return;
  iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorKind::usage, fmt::format("--encoding: there is no encoding '{}'", encoding),
                "Try windows-1252, latin1, utf-16 or shift_jis; `iconv --list` has them all.");
  }
  converter_.reset(converter, ::iconv_close);
}

void TextStream::read_mark() {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> marks = {{{"\xef\xbb\xbf", "UTF-8"},
                                                                              {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                              {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                              {"\xff\xfe", "UTF-16LE"},
                                                                              {"\xfe\xff", "UTF-16BE"}}};
  for (const auto& [mark, encoding] : marks) {
    if (!pending_.starts_with(mark)) continue;
    while (pending_.starts_with(mark)) pending_.erase(0, mark.size());
    return convert_from(encoding);
  }
  if (!encoding_.empty()) return convert_from(encoding_);
  const auto is_zero = [&](std::size_t at) { return pending_.size() > 3 && pending_[at] == 0; };
  if (is_zero(1) && is_zero(3) && !is_zero(0) && !is_zero(2)) convert_from("UTF-16LE");
  if (is_zero(0) && is_zero(2) && !is_zero(1) && !is_zero(3)) convert_from("UTF-16BE");
}

bool TextStream::convert(std::string& text, bool is_last) {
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

bool TextStream::pass_utf8(std::string& text, bool is_last) {
  std::string_view whole(pending_.data(), pending_.size() - (is_last ? 0 : unfinished_bytes(pending_)));
  if (simdjson::validate_utf8(whole)) {
    if (encoding_.empty() && has_high_byte(whole)) encoding_ = "UTF-8";
    text += whole;
    pending_.erase(0, whole.size());
    return true;
  }
  if (encoding_.empty() && looks_western(pending_)) {
    is_guessed_ = true;
    convert_from("WINDOWS-1252");
    return convert(text, is_last);
  }
  for (CodePoint point; !whole.empty() && (point = first_code_point(whole)).value;
       whole.remove_prefix(point.length))
    text += whole.substr(0, point.length);
  return false;
}

bool TextStream::append_to(std::string& text, std::int64_t line) {
  check_interrupt();
  std::string piece = bytes_.read(mib);
  const bool is_last = piece.empty();
  if (is_last && pending_.empty()) return false;
  pending_.empty() ? void(pending_ = std::move(piece)) : void(pending_ += piece);
  if (!std::exchange(has_started_, true)) read_mark();
  if (converter_ ? convert(text, is_last) : pass_utf8(text, is_last)) return true;
  throw Error(ErrorKind::invalid,
              fmt::format("line {}: it is not {} text", line + std::ranges::count(text, '\n'),
                          encoding_.empty() ? "UTF-8" : encoding_),
              "Say what it is with --encoding, such as windows-1252, windows-1250 or shift_jis.");
}

}  // namespace icekeel
