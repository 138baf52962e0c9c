#include "query/sql/dialect.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "format/sql_tokens.h"
#include "query/duckdb/database.h"

namespace icekeel::query {
namespace {

struct TextEdit {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

/// `changes` are in order.
std::string with_edits(std::string_view sql, const std::vector<TextEdit>& changes) {
  std::string result;
  std::size_t copied = 0;
  for (const auto& [begin, end, text] : changes) {
    result.append(sql.substr(copied, begin - copied)).append(text);
    copied = end;
  }
  return result.append(sql.substr(copied));
}

bool ends_pattern(const Token& token) {
  constexpr std::array words = {",",      "and",   "or",     "when", "then",  "else",
                                "end",    "as",    "escape", "from", "where", "group",
                                "having", "order", "limit",  "join", "union"};
  return std::ranges::any_of(words, [&](const char* word) { return token.is(word); });
}

/// Checks the pattern that starts at the token `at`.
void check_like_pattern(const SqlTokens& tokens, std::size_t at) {
  const Token* ambiguous = nullptr;
  for (int depth = 0; tokens.peek(at).kind != TokenKind::end; ++at) {
    const Token& token = tokens.peek(at);
    if (depth == 0 && ends_pattern(token)) break;
    depth += token.is("(") || token.is("case") ? 1 : token.is(")") || token.is("end") ? -1 : 0;
    if (depth < 0) break;
    if (token.kind == TokenKind::string && token.text.contains('\\')) ambiguous = &token;
  }
  if (ambiguous == nullptr || tokens.peek(at).is("escape")) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("the backslash in LIKE '{}' is an escape in Spark, and plain text in DuckDB and Trino",
                  ambiguous->text),
      "Add ESCAPE '\\' after the pattern if it is an escape, or ESCAPE '' if it is text.");
}

/// A string that starts as a time of day or a timestamp does.
struct TimeConstant {
  const Token* token = nullptr;
  bool has_date = false;
  bool has_offset = false;
  ConstantUse use = ConstantUse::unknown;
  /// As a date or a time, DuckDB would accept it and read it wrongly.
  bool is_misread = false;
};

/// DuckDB takes the 31 of "31/12/25" for the year, and drops any word after a time, such as "PM".
bool would_be_misread(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t first_end = text.find_first_not_of(digits);
  if (first_end == 0 || first_end == std::string_view::npos) return false;
  const char separator = text[first_end];
  if (separator != ':')
    return first_end < 4 && std::string_view("-/ \\").contains(separator) && text.size() > first_end + 1 &&
           digits.contains(text[first_end + 1]);
  const std::string word =
      lowercase(text.substr(std::min(text.find_first_not_of("0123456789:. "), text.size())));
  return !word.empty() && word != "z" && word != "utc" && !word.starts_with('+') && !word.starts_with('-');
}

std::optional<TimeConstant> as_time_constant(const Token& token) {
  const std::string_view text = trim(token.text);
  if (token.kind == TokenKind::string && would_be_misread(text))
    return TimeConstant{.token = &token, .is_misread = true};
  const std::size_t colon = text.find(':');
  if (token.kind != TokenKind::string || colon == std::string_view::npos) return std::nullopt;
  const std::string_view start = text.substr(0, colon);
  const std::size_t rest = std::min(text.find_first_not_of("0123456789:. ", colon), text.size());
  const bool has_offset = text.substr(rest).starts_with('+') || text.substr(rest).starts_with('-');
  const bool has_date = start.size() > 2;
  if (start.empty() || start.find_first_not_of("0123456789-/ T") != std::string_view::npos ||
      (has_date ? start.find_first_of(" T") == std::string_view::npos : !has_offset))
    return std::nullopt;
  return TimeConstant{&token, has_date, has_offset};
}

/// Returns the type of the constant at `at`, if a type name comes just before it. A parameter is not allowed
/// in that position.
std::optional<ConstantUse> declared_use(const SqlTokens& tokens, std::size_t at) {
  if (at > 3 && tokens.peek(at - 1).is("zone") && !tokens.peek(at - 3).is("at")) at -= 3;
  if (at == 0 || tokens.peek(at - 1).kind != TokenKind::word) return std::nullopt;
  const std::string word = lowercase(tokens.peek(at - 1).text);
  if (word == "date") return ConstantUse::date;
  if (word == "time") return ConstantUse::time;
  if (word == "datetime" || word.starts_with("timestamp")) return ConstantUse::timestamp;
  if (word == "interval" || word == "timetz" || word == "varchar" || word == "text") return ConstantUse::text;
  return std::nullopt;
}

/// Returns nothing if DuckDB already reads the constant correctly.
std::optional<std::string> in_utc(const TimeConstant& constant) {
  const std::string& text = constant.token->text;
  if (constant.is_misread) {
    if (constant.use == ConstantUse::text || constant.use == ConstantUse::unknown) return std::nullopt;
    throw Error(ErrorKind::usage, fmt::format("'{}' is not an ISO 8601 date or time", text),
                "Write a date as '2026-01-31', and a time as '22:30:00'.");
  }
  const auto instant = parse_instant((constant.has_date ? "" : "1970-01-01T") + std::string(trim(text)));
  if (constant.use == ConstantUse::date && instant &&
      (instant->epoch_seconds % seconds_per_day != 0 || instant->nanos != 0)) {
    throw Error(ErrorKind::usage, fmt::format("'{}' has a time of day, and is used as a date", text),
                "Write the day alone, or write TIMESTAMP before it.");
  }
  if (!constant.has_offset || constant.use == ConstantUse::text) return std::nullopt;
  if (constant.use == ConstantUse::unknown) {
    throw Error(ErrorKind::usage, fmt::format("'{}' may be a time or text here", text),
                "Write TIMESTAMP or TIME before it, or ::VARCHAR after it.");
  }
  if (!instant) {
    throw Error(ErrorKind::usage, fmt::format("'{}' is not an ISO 8601 timestamp", text),
                "Write it as '2026-01-31 12:00:00+02:00'.");
  }
  const std::int64_t seconds = instant->epoch_seconds;
  return fmt::format("'{}.{:09}'",
                     constant.has_date ? format_timestamp(seconds, 1)
                                       : format_time_of_day(remainder_down(seconds, seconds_per_day), 1),
                     instant->nanos);
}

}  // namespace

std::string in_duckdb_dialect(std::string_view sql) {
  const SqlTokens tokens(sql);
  std::vector<TextEdit> changes;
  for (std::size_t i = 0; i < tokens.all().size(); ++i) {
    const Token& token = tokens.peek(i);
    const Token& next = tokens.peek(i + 1);
    if (token.kind == TokenKind::quoted_name)
      changes.push_back({token.begin, token.end, quote_name(token.text)});
    if (token.is("like") || token.is("ilike") || (token.is("~") && next.is("~")))
      check_like_pattern(tokens, i + 1);
    if (token.is("x") && next.kind == TokenKind::string && token.end == next.begin)
      changes.push_back(
          {token.begin, next.end, fmt::format("unhex({})", tokens.source_between(i + 1, i + 2))});
  }
  return with_edits(sql, changes);
}

std::string with_times_in_utc(std::string_view sql, const ParameterProbe& probe) {
  const SqlTokens tokens(sql);
  std::vector<TimeConstant> constants;
  std::vector<TextEdit> parameters;
  for (std::size_t i = 0; i < tokens.all().size(); ++i) {
    auto constant = as_time_constant(tokens.peek(i));
    if (!constant) continue;
    constant->use = declared_use(tokens, i).value_or(ConstantUse::unknown);
    if (constant->use == ConstantUse::unknown)
      parameters.push_back(
          {tokens.peek(i).begin, tokens.peek(i).end, fmt::format(" ${} ", parameters.size() + 1)});
    constants.push_back(*constant);
  }
  const std::vector<ConstantUse> uses =
      parameters.empty() ? std::vector<ConstantUse>() : probe(with_edits(sql, parameters), parameters.size());
  std::vector<TextEdit> changes;
  for (std::size_t probed = 0; TimeConstant& constant : constants) {
    if (constant.use == ConstantUse::unknown) constant.use = uses.at(probed++);
    if (auto utc = in_utc(constant))
      changes.push_back({constant.token->begin, constant.token->end, *std::move(utc)});
  }
  return with_edits(sql, changes);
}

}  // namespace icekeel::query
