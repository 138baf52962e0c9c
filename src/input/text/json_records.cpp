#include "input/text/json_records.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "input/names.h"

namespace icekeel {
namespace {

constexpr auto unended = std::string_view::npos;
constexpr std::string_view json_spaces = " \t\r\n\x1e";

/// Of the string whose text starts at `at`: its closing quote, or a line end that stands in the way.
std::size_t string_end(std::string_view text, std::size_t at) {
  for (; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\n') return at;
    if (text[at] == '\\') ++at;
  }
  return unended;
}

/// Just past the bracket that closes the last of `depth` open ones, or past a string that is broken.
std::size_t value_end(std::string_view text, std::size_t at, std::int64_t depth) {
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at = string_end(text, at + 1);
      if (at == unended) break;
      if (text[at] == '\n') return at;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return unended;
}

std::size_t skip_spaces(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(json_spaces, at), text.size());
}

}  // namespace

std::optional<JsonWrapper> find_json_wrapper(std::string_view start, const InputOptions& options,
                                             const std::vector<Field>& known) {
  constexpr std::array<std::string_view, 6> usual = {"data", "rows", "records", "results", "value", "values"};
  const std::size_t open = skip_spaces(start, 0);
  const std::size_t end = value_end(start, open, 0);
  const bool is_one_object = start.substr(open).starts_with('{') && options.format != InputFormat::jsonl &&
                             (end == unended || skip_spaces(start, end) == start.size());
  std::string_view key;
  for (std::size_t at = open + 1, strings = 0; is_one_object && at < std::min(end, start.size()); ++at) {
    if (start[at] == '"') {
      const std::size_t close = string_end(start, at + 1);
      if (close == unended) break;
      key = start.substr(at + 1, close - at - 1);
      at = close;
      ++strings;
    } else if (start[at] == '[' || start[at] == '{') {
      const std::size_t after = value_end(start, at, 0);
      const bool is_alone = strings == 1 && (after == unended || skip_spaces(start, after) + 1 == end);
      const bool lists_objects = start.substr(skip_spaces(start, at + 1)).starts_with('{');
      const bool holds_rows =
          known.empty() ? is_alone || std::ranges::contains(usual, lowercase(key)) : !find_named(known, key);
      if (start[at] == '[' &&
          (options.rows_in.empty() ? lists_objects && holds_rows : key == options.rows_in))
        return JsonWrapper{std::string(key), at};
      if (after == unended) break;
      at = after - 1;
    }
  }
  if (options.rows_in.empty()) return std::nullopt;
  throw Error(ErrorKind::invalid, fmt::format("it is not one object with a list under '{}'", options.rows_in),
              "Check --rows-in.");
}

std::size_t JsonSplitter::split(std::string_view text, std::int64_t line, bool is_last,
                                std::vector<RecordSpan>& records) {
  std::size_t at = 0;
  while (at < text.size() && !is_past_rows_) {
    const char c = text[at];
    if (c == '{') {
      const std::size_t end = value_end(text, at, 0);
      if (end == unended && is_last) fail_invalid("line {}: an object is opened and never closed", line);
      if (end == unended) return at;
      records.push_back({at, end - at, line});
      line += std::ranges::count(text.substr(at, end - at), '\n');
      // What follows a broken string cannot be told apart, and the parser will report that.
      if (text[end - 1] != '}') return text.size();
      at = end;
      continue;
    }
    if (takes_nulls_ && c == 'n' && (text.substr(at, 4) == "null" || (!is_last && at + 4 > text.size()))) {
      if (at + 4 > text.size()) return at;
      records.push_back({at, 4, line});
      at += 4;
      continue;
    }
    if (c == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
      is_past_rows_ = is_wrapped_ && !is_in_array_;
    } else if (c != ',' && !json_spaces.contains(c)) {
      throw Error(
          ErrorKind::invalid,
          fmt::format("line {}: a row must be a JSON object, and this starts with '{}'", line,
                      printable(text.substr(at, std::min<std::size_t>(text.find('\n', at) - at, 20)))),
          text.substr(at).starts_with("null") ? "If it is one of Debezium's tombstones, pass --feed debezium."
                                              : "A file holds objects, one after another or in one array.");
    }
    line += c == '\n' ? 1 : 0;
    ++at;
  }
  if (!is_last) return at;
  if (is_in_array_)
    fail_invalid("line {}: the array of rows is never closed, so the file is cut short", line);
  if (const std::size_t end = value_end(text, at, 1);
      is_wrapped_ && (end == unended || skip_spaces(text, end) != text.size())) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {}: the rows are not followed by the end of the file's object", line),
                "If each object of the file is a row, pass --format jsonl.");
  }
  return text.size();
}

}  // namespace icekeel
