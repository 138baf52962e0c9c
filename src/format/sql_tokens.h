#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::inline format {

/// The lexical kind of an SQL token.
enum class TokenKind : std::uint8_t { word, quoted_name, string, number, symbol, end };

/// One token of SQL text.
struct Token {
  TokenKind kind = TokenKind::end;
  /// Without its quotes, if it had any.
  std::string text;
  /// The token's byte offsets in the source.
  std::size_t begin = 0;
  std::size_t end = 0;

  /// Whether this is that symbol, or that bare word in any case.
  bool is(std::string_view word) const;
  bool is_name() const { return kind == TokenKind::word || kind == TokenKind::quoted_name; }
};

/// SQL that a user typed, as tokens with a cursor. Names are quoted with `"` or a backtick and strings
/// with `'`; a quote is doubled to include it. Comments are skipped. Every failure is a usage error.
class SqlTokens {
 public:
  explicit SqlTokens(std::string_view source);

  /// Past the last token, the `end` token.
  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool at_end() const { return peek().kind == TokenKind::end; }

  /// Takes the next token if it `is(word)`.
  bool accept(std::string_view word);
  void expect(std::string_view word);
  void expect_end() const;
  std::string take_name();
  /// Names joined by dots.
  std::vector<std::string> take_path();

  /// Throws an error that says that `expected` should have come next, and where.
  [[noreturn]] void fail(std::string_view expected) const;
  /// Call on entering a nested construct, so that no input exhausts the stack.
  static void check_depth(int depth);

  /// Returns all the tokens. The last one is `end`.
  const std::vector<Token>& all() const { return tokens_; }
  std::size_t position() const { return next_; }
  void seek(std::size_t position) { next_ = position; }
  /// The source of the tokens from `first` up to, but not including, `last`.
  std::string source_between(std::size_t first, std::size_t last) const;

 private:
  std::string source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace icekeel::inline format
