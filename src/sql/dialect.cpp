#include "sql/dialect.h"

#include <optional>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "format/sql_tokens.h"
#include "sql/engine.h"

namespace icekeel {
namespace {

bool names_zoneless_timestamp(const Token& token) {
  const std::string word = lowercase(token.text);
  return token.kind == TokenKind::word &&
         (word == "datetime" || word == "timestamp" || word.starts_with("timestamp_"));
}

/// TIMESTAMP '…', '…'::TIMESTAMP or CAST('…' AS TIMESTAMP).
bool is_timestamp_constant(const SqlTokens& tokens, std::size_t i) {
  if (i > 0 && names_zoneless_timestamp(tokens.peek(i - 1))) return true;
  std::size_t type = i + 1;
  while (tokens.peek(type).is(":") || tokens.peek(type).is("::") || tokens.peek(type).is("as")) ++type;
  return type > i + 1 && names_zoneless_timestamp(tokens.peek(type));
}

/// Nothing if it has no offset to lose.
std::optional<std::string> in_utc(std::string_view text) {
  constexpr std::size_t date_length = 10;
  if (text.find_first_of("+-", date_length) == std::string_view::npos) return std::nullopt;
  const auto instant = parse_instant(text);
  if (!instant) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not an ISO 8601 timestamp", text),
                "Write it as '2026-01-31 12:00:00+02:00', or as a TIMESTAMPTZ.");
  }
  return fmt::format("'{}.{:09}'", format_timestamp(instant->epoch_seconds, 1), instant->nanos);
}

}  // namespace

std::string in_duckdb_dialect(std::string_view sql) {
  const SqlTokens tokens(sql);
  std::string respelled;
  std::size_t copied = 0;
  const auto replace = [&](std::size_t begin, std::size_t end, const std::string& text) {
    respelled.append(sql.substr(copied, begin - copied)).append(text);
    copied = end;
  };
  for (std::size_t i = 0; i < tokens.all().size(); ++i) {
    const Token& token = tokens.peek(i);
    if (token.kind == TokenKind::quoted_name) replace(token.begin, token.end, quote_name(token.text));
    if (token.kind != TokenKind::string) continue;
    if (i > 0 && tokens.peek(i - 1).is("x") && tokens.peek(i - 1).end == token.begin) {
      replace(token.begin - 1, token.end,
              fmt::format("unhex({})", sql.substr(token.begin, token.end - token.begin)));
    } else if (const auto utc = is_timestamp_constant(tokens, i) ? in_utc(token.text) : std::nullopt) {
      replace(token.begin, token.end, *utc);
    }
  }
  return respelled.append(sql.substr(copied));
}

}  // namespace icekeel
