#include "input/text/backslashes.h"

#include "base/text.h"

namespace icekeel::input {
namespace {

std::optional<char> escaped_by(char letter, char delimiter) {
  constexpr std::string_view letters = "0Zbfnrtv";
  constexpr std::string_view meanings("\0\x1a\b\f\n\r\t\v", letters.size());
  if (letters.contains(letter)) return meanings[letters.find(letter)];
  if (letter == delimiter || std::string_view("\\\"\r\n").contains(letter)) return letter;
  return std::nullopt;
}

/// A null, the end mark, or PostgreSQL's bytes with their backslash doubled.
bool is_only_in_dumps(std::string_view field) {
  constexpr std::string_view bytes_start = "\\\\x";
  return field == dump_null || field == dump_end ||
         (field.starts_with(bytes_start) && field.size() > bytes_start.size() &&
          parse_hex(field.substr(bytes_start.size())));
}

}  // namespace

BackslashReading find_backslash_reading(std::string_view rows, char delimiter, const InputOptions& options) {
  using enum BackslashReading;
  if (options.backslashes) return *options.backslashes == Backslashes::text ? text : escapes;
  if (options.escape == '\\' && options.quote == 0) return escapes;
  // Our own CSV may end with \N as a null, and has all its other backslashes in quotes.
  if (delimiter == ',' && rows.contains('"') && trim(rows).contains('\n'))
    rows = trim(rows).substr(0, trim(rows).rfind('\n') + 1);
  const std::string field_ends = {delimiter, '\r', '\n'};
  bool has_dump_field = false;
  for (std::size_t at = 0; (at = rows.find('\\', at)) < rows.size(); at += 2) {
    if ((at == 0 || field_ends.contains(rows[at - 1])) &&
        is_only_in_dumps(rows.substr(at, rows.find_first_of(field_ends, at) - at))) {
      has_dump_field = true;
    } else if (at + 1 == rows.size() || !escaped_by(rows[at + 1], delimiter)) {
      return text;
    }
  }
  if (delimiter == '\t') return has_dump_field ? dump : unproved;
  if (!has_dump_field) return text;
  return options.escape == 0 ? unproved_in_quotes : unproved;
}

std::optional<std::string> unescape_dump_field(std::string_view text, char delimiter) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find('\\')) != std::string_view::npos; text.remove_prefix(at + 2)) {
    const auto meant = at + 1 < text.size() ? escaped_by(text[at + 1], delimiter) : std::nullopt;
    if (!meant) return std::nullopt;
    plain.append(text.substr(0, at)).push_back(*meant);
  }
  return plain.append(text);
}

}  // namespace icekeel::input
