#include "format/sql_tokens.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace icekeel::inline format {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::size_t skip_while(std::string_view source, std::size_t at, bool (*belongs)(char)) {
  while (at < source.size() && belongs(source[at])) ++at;
  return at;
}

/// Block comments nest, as in Spark and DuckDB.
std::size_t skip_block_comment(std::string_view source, std::size_t at) {
  for (int depth = 0; at < source.size();) {
    const std::string_view pair = source.substr(at, 2);
    const int step = pair == "/*" ? 1 : pair == "*/" ? -1 : 0;
    at += step == 0 ? 1 : 2;
    depth += step;
    if (depth == 0) return at;
  }
  throw Error(ErrorKind::usage, "a comment is never closed", "End each /* with */.");
}

std::size_t skip_blanks(std::string_view source, std::size_t at) {
  while (true) {
    at = skip_while(source, at, [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; });
    const std::string_view rest = source.substr(at);
    if (!rest.starts_with("--") && !rest.starts_with("/*")) return at;
    at = rest.starts_with("/*") ? skip_block_comment(source, at)
                                : std::min(source.find_first_of("\r\n", at), source.size());
  }
}

Token read_quoted(std::string_view source, std::size_t begin) {
  const char quote = source[begin];
  Token token{.kind = quote == '\'' ? TokenKind::string : TokenKind::quoted_name, .begin = begin};
  for (std::size_t at = begin + 1; at < source.size(); ++at) {
    if (source[at] == quote) {
      token.end = ++at;
      if (at == source.size() || source[at] != quote) return token;
    }
    token.text += source[at];
  }
  throw Error(ErrorKind::usage, fmt::format("the quote at character {} is never closed", begin + 1),
              fmt::format("To put a quote inside quotes, double it: {0}it{0}{0}s{0}.", quote));
}

std::size_t end_of_number(std::string_view source, std::size_t at) {
  at = skip_while(source, at, is_digit);
  if (source.substr(at).starts_with('.')) at = skip_while(source, at + 1, is_digit);
  if (at == source.size() || (source[at] != 'e' && source[at] != 'E')) return at;
  const std::string_view sign = source.substr(at + 1, 1);
  const std::size_t digits = at + (sign == "-" || sign == "+" ? 2 : 1);
  const std::size_t end = skip_while(source, digits, is_digit);
  return end > digits ? end : at;
}

Token read_token(std::string_view source, std::size_t begin) {
  const std::string_view rest = source.substr(begin);
  const auto token = [&](TokenKind kind, std::size_t end) {
    return Token{kind, std::string(source.substr(begin, end - begin)), begin, end};
  };
  if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') return read_quoted(source, begin);
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1])))
    return token(TokenKind::number, end_of_number(source, begin));
  if (is_word_character(rest[0])) return token(TokenKind::word, skip_while(source, begin, is_word_character));
  for (const std::string_view symbol : {"<=>", "<=", ">=", "<>", "!=", "==", "||", "::"}) {
    if (rest.starts_with(symbol)) return token(TokenKind::symbol, begin + symbol.size());
  }
  return token(TokenKind::symbol, begin + 1);
}

}  // namespace

bool Token::is(std::string_view word) const {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  return (kind == TokenKind::word || kind == TokenKind::symbol) &&
         std::ranges::equal(text, word, {}, fold, fold);
}

SqlTokens::SqlTokens(std::string_view source) : source_(source) {
  for (std::size_t at = skip_blanks(source, 0); at < source.size();
       at = skip_blanks(source, tokens_.back().end)) {
    tokens_.push_back(read_token(source, at));
  }
  tokens_.push_back({.begin = source.size(), .end = source.size()});
}

const Token& SqlTokens::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& SqlTokens::take() {
  const Token& token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool SqlTokens::accept(std::string_view word) {
  if (!peek().is(word)) return false;
  take();
  return true;
}

void SqlTokens::expect(std::string_view word) {
  if (!accept(word)) fail(fmt::format("'{}'", word));
}

void SqlTokens::expect_end() const {
  if (!at_end()) fail("the end");
}

std::string SqlTokens::take_name() {
  if (!peek().is_name()) fail("a name");
  return take().text;
}

std::vector<std::string> SqlTokens::take_path() {
  std::vector<std::string> path = {take_name()};
  while (accept(".")) path.push_back(take_name());
  return path;
}

void SqlTokens::fail(std::string_view expected) const {
  constexpr std::size_t shown_bytes = 30;
  const std::size_t at = peek().begin;
  throw Error(ErrorKind::usage, at_end() ? fmt::format("expected {}, but the text ends", expected)
                                         : fmt::format("expected {} at character {}, before: {}", expected,
                                                       at + 1, source_.substr(at, shown_bytes)));
}

void SqlTokens::check_depth(int depth) {
  if (depth > limits::nesting_depth)
    throw Error(ErrorKind::usage, fmt::format("the SQL is nested over {} deep", limits::nesting_depth));
}

std::string SqlTokens::source_between(std::size_t first, std::size_t last) const {
  if (first >= last) return {};
  return source_.substr(tokens_[first].begin, tokens_[last - 1].end - tokens_[first].begin);
}

}  // namespace icekeel::inline format
