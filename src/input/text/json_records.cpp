#include "input/text/json_records.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "input/names.h"

namespace icekeel::input {
namespace {

constexpr auto unended = std::string_view::npos;
constexpr std::string_view json_spaces = " \t\r\n\x1e";

/// Returns the end of the string whose text starts at `at`: its closing quote, or a line end that comes
/// first.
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

struct JsonMember {
  std::string_view key;
  /// The offset of the member's value.
  std::size_t offset = 0;
};

/// Returns the members of the object that is open at `at`, as far as the text goes.
std::vector<JsonMember> members_from(std::string_view text, std::size_t at) {
  std::vector<JsonMember> members;
  while (at < text.size() && text[at] != '}') {
    if (text[at] == '"') {
      const std::size_t close = string_end(text, at + 1);
      if (close == unended) break;
      if (const std::size_t colon = skip_spaces(text, close + 1); text.substr(colon).starts_with(':'))
        members.push_back({text.substr(at + 1, close - at - 1), skip_spaces(text, colon + 1)});
      at = close + 1;
    } else {
      at = text[at] == '[' || text[at] == '{' ? value_end(text, at, 0) : at + 1;
    }
  }
  return members;
}

std::ptrdiff_t count_columns(const std::vector<JsonMember>& members, const std::vector<Field>& known) {
  return std::ranges::count_if(
      members, [&](const JsonMember& member) { return find_named(known, member.key).has_value(); });
}

[[noreturn]] void refuse_wrapper(std::string_view key) {
  throw Error(ErrorKind::invalid,
              fmt::format("the file's object may be one row, or hold the rows under '{}'", key),
              fmt::format("Say which with --format jsonl or --rows-in {}.", shell_quote(key)));
}

}  // namespace

std::optional<JsonWrapper> find_json_wrapper(std::string_view start, const InputOptions& options,
                                             const std::vector<Field>& known) {
  constexpr std::array<std::string_view, 6> usual = {"data", "rows", "records", "results", "value", "values"};
  const std::size_t open = skip_spaces(start, 0);
  const std::size_t end = value_end(start, open, 0);
  const bool is_one_object = start.substr(open).starts_with('{') && options.format != InputFormat::jsonl &&
                             (end == unended || skip_spaces(start, end) == start.size());
  const auto members = is_one_object ? members_from(start, open + 1) : std::vector<JsonMember>();
  const std::ptrdiff_t own_columns = count_columns(members, known);
  std::optional<JsonWrapper> wrapper;
  for (const auto& [key, offset] : members) {
    if (!start.substr(offset).starts_with('[')) continue;
    if (!options.rows_in.empty() && key == options.rows_in) return JsonWrapper{offset};
    const std::size_t first = skip_spaces(start, offset + 1);
    if (!options.rows_in.empty() || !start.substr(first).starts_with('{') || find_named(known, key)) continue;
    const bool may_hold_rows = known.empty()
                                   ? members.size() == 1 || std::ranges::contains(usual, lowercase(key))
                                   : count_columns(members_from(start, first + 1), known) > own_columns;
    if (!may_hold_rows) continue;
    if (wrapper || own_columns > 0 || (known.empty() && members.size() > 1)) refuse_wrapper(key);
    wrapper = {offset, known};
  }
  if (options.rows_in.empty()) return wrapper;
  throw Error(ErrorKind::invalid,
              fmt::format("the file is not one object with a list under '{}'", options.rows_in),
              "Check --rows-in.");
}

void JsonSplitter::check_end(std::string_view rest, std::int64_t line) const {
  if (is_in_array_)
    fail_invalid("line {}: the array of rows is never closed, so the file is cut short", line);
  if (!wrapper_) return;
  const std::size_t end = value_end(rest, 0, 1);
  if (end == unended || skip_spaces(rest, end) != rest.size()) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {}: the rows are not followed by the end of the file's object", line),
                "If each object of the file is a row, pass --format jsonl.");
  }
  if (count_columns(members_from(rest, 0), wrapper_->absent_columns) > 0) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {}: the file's object has columns of the table, and so has its list", line),
                "Say which holds the rows, with --format jsonl or --rows-in KEY.");
  }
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
      is_past_rows_ = wrapper_ && !is_in_array_;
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
  check_end(text.substr(at), line);
  return text.size();
}

}  // namespace icekeel::input
