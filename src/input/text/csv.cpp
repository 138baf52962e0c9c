#include "input/text/csv.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"

namespace icekeel::input {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// Where the first of three bytes is, from `at` on; or the end. Fields are short, so it takes eight bytes at
/// a time without a call.
inline std::size_t find_any(std::string_view text, std::size_t at, char a, char b, char c) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (; at + sizeof ones <= text.size(); at += sizeof ones) {
    const auto word = load<std::uint64_t>({text.data() + at, sizeof ones});
    // Exact for the lowest match, which is all that is used.
    const auto matches = [&](char wanted) {
      const std::uint64_t differences = word ^ (ones * static_cast<unsigned char>(wanted));
      return (differences - ones) & ~differences & (ones << 7);
    };
    if (const std::uint64_t found = matches(a) | matches(b) | matches(c))
      return at + (std::countr_zero(found) / 8);
  }
  while (at < text.size() && text[at] != a && text[at] != b && text[at] != c) ++at;
  return at;
}

/// Whether an odd number of backslashes come just before `at`.
bool is_escaped(std::string_view text, std::size_t at) {
  return (at - (text.substr(0, at).find_last_not_of('\\') + 1)) % 2 == 1;
}

/// The quote that closes a field whose text starts at `from`.
std::size_t closing_quote(std::string_view text, std::size_t from, const CsvDialect& dialect) {
  for (std::size_t at = from; at < text.size(); at += 2) {
    at = find_any(text, at, dialect.quote, dialect.quote,
                  dialect.escape == 0 ? dialect.quote : dialect.escape);
    if (at == text.size()) break;
    if (text[at] == dialect.quote && (at + 1 == text.size() || text[at + 1] != dialect.quote)) return at;
  }
  return nowhere;
}

/// A place at or shortly before `end` that is outside any quotes, found without reading from the start. A
/// lone quote that cannot open a field either closes one or is plain text, and both leave us outside.
std::size_t unquoted_place(std::string_view text, std::size_t end, const CsvDialect& dialect) {
  const std::array unsure = {dialect.quote, dialect.escape, dialect.delimiter, '\n', '\r', ' '};
  const std::size_t first = end - std::min<std::size_t>(end, 4096);
  for (std::size_t at = std::min(end, text.size() - 1); dialect.quote != 0 && at > first + 1; --at) {
    if (text[at - 1] == dialect.quote && text[at] != dialect.quote &&
        !std::ranges::contains(unsure, text[at - 2]))
      return at;
  }
  return 0;
}

/// The end of the last record that ends at or after `earliest`; zero if none does.
std::size_t last_record_end(std::string_view text, std::size_t earliest, const CsvDialect& dialect) {
  std::size_t length = 0;
  for (std::size_t at = unquoted_place(text, earliest, dialect); at < text.size(); ++at) {
    const std::size_t quote = dialect.quote == 0 ? nowhere : text.find(dialect.quote, at);
    const std::size_t line_end =
        quote < earliest ? nowhere : text.substr(at, quote - at).find_last_of("\r\n");
    if (line_end != nowhere) length = at + line_end + 1;
    if (quote == nowhere) break;
    std::size_t start = quote;
    while (dialect.skips_spaces && start > 0 && text[start - 1] == ' ') --start;
    const bool opens = start == 0 || text[start - 1] == dialect.delimiter || text[start - 1] == '\n' ||
                       text[start - 1] == '\r';
    at = opens ? closing_quote(text, quote + 1, dialect) : quote;
    if (at == nowhere) break;
  }
  return length;
}

}  // namespace

bool CsvCursor::at_field_end() const {
  return at_ == text_.size() || text_[at_] == dialect_.delimiter || text_[at_] == '\n' || text_[at_] == '\r';
}

inline std::string_view CsvCursor::take_quoted() {
  const std::size_t start = at_ + 1;
  const std::size_t stop = find_any(text_, start, dialect_.quote, dialect_.newline, dialect_.escape);
  at_ = stop + 1;
  if (stop < text_.size() && text_[stop] == dialect_.quote && at_field_end())
    return {text_.data() + start, stop - start};
  at_ = start - 1;
  return take_escaped();
}

std::string_view CsvCursor::take_escaped() {
  const std::size_t close = closing_quote(text_, at_ + 1, dialect_);
  const auto refuse = [&](std::string_view cause) {
    throw Error(
        ErrorKind::invalid, fmt::format("line {}: {}", next_line_, cause),
        "If its quotes are escaped with a backslash, pass --escape '\\'. If they are plain text, pass "
        "--quote none.");
  };
  if (close == nowhere) refuse("a quote is opened and never closed");
  const std::string_view inner = text_.substr(at_ + 1, close - at_ - 1);
  for (at_ = close + 1; !at_field_end() && text_[at_] == ' ';) ++at_;
  if (!at_field_end()) refuse("there is text after a closing quote");
  next_line_ += std::ranges::count(inner, dialect_.newline);

  const auto escapes = [&](char c) { return c == dialect_.quote || (c == dialect_.escape && c != 0); };
  if (std::ranges::none_of(inner, escapes)) return inner;
  std::string& plain = unescaped_.emplace_back();
  for (std::size_t i = 0; i < inner.size(); ++i) {
    if (dialect_.has_backslash_escapes && inner[i] == '\\' && i + 1 < inner.size()) {
      plain += inner[i++];
    } else if (escapes(inner[i]) && i + 1 < inner.size() && escapes(inner[i + 1])) {
      ++i;
    }
    plain += inner[i];
  }
  return plain;
}

inline std::string_view CsvCursor::take_plain() {
  const std::size_t start = std::exchange(at_, find_any(text_, at_, dialect_.delimiter, '\n', '\r'));
  while (dialect_.has_backslash_escapes && at_ < text_.size() && is_escaped(text_, at_)) {
    next_line_ += text_[at_] == dialect_.newline ? 1 : 0;
    at_ = find_any(text_, at_ + 1, dialect_.delimiter, '\n', '\r');
  }
  return {text_.data() + start, at_ - start};
}

void CsvCursor::take_line_end() {
  if (at_ < text_.size() && text_[at_] == '\r') ++at_;
  if (at_ < text_.size() && text_[at_] == '\n') ++at_;
  if (at_ > 0 && (text_[at_ - 1] == '\n' || dialect_.newline == '\r')) ++next_line_;
}

void CsvCursor::skip_line() {
  at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
  take_line_end();
}

bool CsvCursor::next(std::vector<Cell>& cells) {
  if (at_ == text_.size()) return false;
  if (!unescaped_.empty()) unescaped_.clear();
  line_ = next_line_;
  while (true) {
    while (dialect_.skips_spaces && at_ < text_.size() && text_[at_] == ' ') ++at_;
    const bool is_quoted = dialect_.quote != 0 && at_ < text_.size() && text_[at_] == dialect_.quote;
    const std::string_view text = is_quoted ? take_quoted() : take_plain();
    Cell& cell = cells.emplace_back();
    cell.kind = is_quoted ? CellKind::string : CellKind::field;
    cell.text = text;
    if (at_ == text_.size() || text_[at_] != dialect_.delimiter) break;
    ++at_;
  }
  take_line_end();
  return true;
}

std::size_t whole_records_length(std::string_view text, const CsvDialect& dialect) {
  // The LF of a CRLF may be still to come.
  if (text.ends_with('\r')) text.remove_suffix(1);
  std::size_t length = last_record_end(text, text.size() - (text.size() / 32), dialect);
  if (length == 0) length = last_record_end(text, 0, dialect);
  while (dialect.has_backslash_escapes && length > 0 && is_escaped(text, length - 1))
    length = last_record_end(text.substr(0, length - 1), 0, dialect);
  return length;
}

std::size_t length_before_padding(std::string_view records, const CsvDialect& dialect) {
  // A dump has no padding, and its empty fields are empty strings.
  if (dialect.has_backslash_escapes) return records.size();
  const std::array padding = {dialect.delimiter, ' ', '\t', '\r', '\n'};
  const std::size_t last = records.find_last_not_of(padding.data(), nowhere, padding.size());
  if (last == nowhere) return 0;
  const std::size_t line_end = records.find_first_of("\r\n", last);
  if (line_end == nowhere) return records.size();
  return line_end + (records.substr(line_end).starts_with("\r\n") ? 2 : 1);
}

}  // namespace icekeel::input
