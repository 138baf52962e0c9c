#include "input/text/csv.h"

#include <algorithm>

#include "base/error.h"

namespace icekeel {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// The quote that closes a field whose text starts at `from`.
std::size_t closing_quote(std::string_view text, std::size_t from, const CsvDialect& dialect) {
  for (std::size_t at = from; at < text.size(); ++at) {
    if (dialect.escape == 0) at = text.find(dialect.quote, at);
    if (at == nowhere) break;
    if (text[at] == dialect.quote && (at + 1 == text.size() || text[at + 1] != dialect.quote)) return at;
    if (text[at] == dialect.quote || text[at] == dialect.escape) ++at;
  }
  return nowhere;
}

}  // namespace

bool CsvCursor::at_field_end() const {
  return at_ == text_.size() || text_[at_] == dialect_.delimiter || text_[at_] == '\n' || text_[at_] == '\r';
}

std::string_view CsvCursor::take_quoted() {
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
    if (escapes(inner[i]) && i + 1 < inner.size() && escapes(inner[i + 1])) ++i;
    plain += inner[i];
  }
  return plain;
}

std::string_view CsvCursor::take_plain() {
  const std::size_t start = at_;
  const char delimiter = dialect_.delimiter;
  std::size_t end = start;
  while (end < text_.size() && text_[end] != delimiter && text_[end] != '\n' && text_[end] != '\r') ++end;
  at_ = end;
  return text_.substr(start, end - start);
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
  unescaped_.clear();
  line_ = next_line_;
  while (true) {
    while (dialect_.skips_spaces && at_ < text_.size() && text_[at_] == ' ') ++at_;
    const bool is_quoted = dialect_.quote != 0 && at_ < text_.size() && text_[at_] == dialect_.quote;
    cells.push_back({.kind = is_quoted ? CellKind::string : CellKind::field,
                     .text = is_quoted ? take_quoted() : take_plain()});
    if (at_ == text_.size() || text_[at_] != dialect_.delimiter) break;
    ++at_;
  }
  take_line_end();
  return true;
}

std::size_t whole_records_length(std::string_view text, const CsvDialect& dialect) {
  // The LF of a CRLF may be still to come.
  if (text.ends_with('\r')) text.remove_suffix(1);
  std::size_t length = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t quote = dialect.quote == 0 ? nowhere : text.find(dialect.quote, at);
    const std::size_t line_end = text.substr(at, quote - at).find_last_of("\r\n");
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

}  // namespace icekeel
