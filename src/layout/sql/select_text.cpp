#include "layout/sql/select_text.h"

#include <algorithm>

#include "base/text.h"
#include "format/sql_tokens.h"
#include "query/duckdb/database.h"

namespace icekeel::layout {
namespace {

using Keywords = std::initializer_list<std::string_view>;

class SelectWriter {
 public:
  explicit SelectWriter(const LoggedQuery& query)
      : query_(query), tokens_(query.sql), end_(tokens_.all().size() - 1) {
    while (end_ > 0 && is(end_ - 1, {";"})) --end_;
  }

  std::optional<std::string> write() {
    if (is(0, {"select", "with", "("})) return text(0, end_);
    if (is(0, {"delete"})) return "SELECT *" + text(1, end_);
    if (is(0, {"update"}))
      return "SELECT * FROM" + text(1, find(1, {"set"})) + text(find(1, {"where"}), end_);
    if (is(0, {"merge"})) {
      const std::size_t source = find(2, {"using"});
      return "SELECT * FROM" + text(2, source) + " JOIN" + text(source + 1, find(source, {"when"}));
    }
    if (!is(0, {"insert", "create", "replace", "unload", "cache"})) return std::nullopt;
    for (std::size_t at = 1; at < end_; at = after(at)) {
      if (is(at, {"view"})) break;
      if (is(at, {"("}) && is(at + 1, {"select", "with"})) return text(at, after(at));
      if (!is(at, {"select", "with"}) || (is(at, {"with"}) && is(at + 1, {"("}))) continue;
      const bool has_data = is(end_ - 1, {"data"}) && is(end_ - 2, {"with"});
      return text(at, has_data ? end_ - 2 : end_);
    }
    return std::nullopt;
  }

 private:
  const Token& token(std::size_t at) const { return tokens_.peek(at); }
  bool is(std::size_t at, Keywords words) const {
    return std::ranges::any_of(words, [&](std::string_view word) { return token(at).is(word); });
  }

  /// The next token that is not inside this one's brackets.
  std::size_t after(std::size_t at) const {
    int depth = 0;
    do {
      depth += (is(at, {"("}) ? 1 : 0) - (is(at, {")"}) ? 1 : 0);
    } while (++at < end_ && depth > 0);
    return at;
  }

  std::size_t find(std::size_t at, Keywords words) const {
    while (at < end_ && !is(at, words)) at = after(at);
    return std::min(at, end_);
  }

  std::string text(std::size_t at, std::size_t end) {
    sql_ = " ";
    while (at < end) {
      at = write_clause(at);
      if (token(at).begin != token(at - 1).end) sql_ += ' ';
    }
    return sql_ + " ";
  }

  /// Writes the token, or what stands for the clause that it starts. Returns the next token.
  std::size_t write_clause(std::size_t at) {
    const std::size_t travel = is(at, {"for"}) ? at + 1 : at;
    if (is(travel, {"version", "timestamp", "system_version", "system_time"}) && is(travel + 1, {"as"}) &&
        is(travel + 2, {"of"}))
      return after(token(travel + 4).kind == TokenKind::string ? travel + 4 : travel + 3);
    if (is(at, {"lateral"}) && is(at + 1, {"view"})) {
      // The columns that it makes are no table's, so it needs no stand-in.
      at = after(find(at, {"("})) + 1;
      while (is(at, {"as", ","}) && token(at + 1).is_name()) at += 2;
      return at;
    }
    if (is(at, {"left"}) && is(at + 1, {"semi", "anti"})) return at + 1;
    const bool is_joined = token(at + 1).begin == token(at).end;
    if (is(at, {"interval"}) && is(at + 1, {"-"})) {
      sql_ +=
          fmt::format("INTERVAL (-{})", token(at + 2).kind == TokenKind::number ? token(at + 2).text : "?");
      return at + 3;
    }
    if (is(at, {":"}) && is_joined && token(at + 1).kind == TokenKind::word) {
      sql_ += '?';
      return at + 2;
    }
    sql_ += spelling(token(at));
    // Spark gives a number its type by a suffix, as in 5L.
    return at +
           (token(at).kind == TokenKind::number && is_joined && is(at + 1, {"l", "s", "y", "d", "f", "bd"})
                ? 2
                : 1);
  }

  std::string spelling(const Token& one) {
    if (one.kind == TokenKind::quoted_name) return query::quote_name(one.text);
    if (one.is("?") && used_parameters_ < query_.parameters.size())
      return "(" + query_.parameters[used_parameters_++] + ")";
    if (one.is("<=>")) return "=";
    if (one.is("rlike") || one.is("regexp")) return "~";
    return query_.sql.substr(one.begin, one.end - one.begin);
  }

  const LoggedQuery& query_;
  const SqlTokens tokens_;
  std::size_t end_;
  std::size_t used_parameters_ = 0;
  std::string sql_;
};

}  // namespace

std::optional<std::string> select_text(const LoggedQuery& query) {
  return SelectWriter(query).write();
}

}  // namespace icekeel::layout
