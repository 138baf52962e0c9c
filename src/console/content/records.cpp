#include "console/content/records.h"

#include <array>

#include "base/calendar.h"
#include "base/json/access.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "io/location.h"
#include "terminal/rows_text.h"

namespace icekeel::console {
namespace {

/// Enter shows the rest.
constexpr std::size_t max_cell_bytes = 400;

std::string shortened(std::string text) {
  if (text.size() <= max_cell_bytes) return text;
  std::size_t end = 0;
  while (end < max_cell_bytes) end += first_code_point(std::string_view(text).substr(end)).length;
  return text.substr(0, end) + "…";
}

/// Snapshot summaries keep their counts as text.
std::optional<std::int64_t> whole_number(const Json& value) {
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return to_whole(value.get<double>());
  return value.is_string() ? parse_integer(value.get<std::string>()) : std::nullopt;
}

std::optional<std::string> instant_text(const Json& value) {
  const auto instant = value.is_string()   ? parse_instant(value.get<std::string>())
                       : value.is_number() ? std::optional(Instant{*whole_number(value)})
                                           : std::nullopt;
  return instant.transform(
      [](const Instant& at) { return replace_all(format_timestamp(at.epoch_seconds, 1), "T", " "); });
}

std::string seconds_text(std::int64_t seconds) {
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h {:02}m", seconds / 3600, seconds / 60 % 60);
}

terminal::Tone tone_of_state(std::string_view state) {
  if (state == "FAILED" || state == "ERROR" || state == "TIMEOUT") return terminal::Tone::high;
  if (state == "SUCCEEDED" || state == "READY") return terminal::Tone::good;
  return state == "RUNNING" || state == "STARTING" || state == "WAITING" ? terminal::Tone::accent
                                                                         : terminal::Tone::medium;
}

bool is_right_aligned(const ShownColumn& column, const std::vector<Json>& records) {
  if (column.show == Show::count || column.show == Show::bytes || column.show == Show::seconds) return true;
  bool has_numbers = false;
  for (const Json& record : records) {
    const Json& value = value_at_path(record, column.path);
    if (!value.is_null() && !value.is_number()) return false;
    has_numbers = has_numbers || value.is_number();
  }
  return has_numbers && column.show <= Show::datum;
}

struct HeldRecords {
  Shape shape;
  std::vector<Json> records;
  std::string remark;
};

Chunk page_from(const std::shared_ptr<const HeldRecords>& held, std::size_t first) {
  const auto rest = std::span(held->records).subspan(first);
  Chunk chunk = chunk_of(held->shape, {std::from_range, rest.first(std::min(rest.size(), page_items))});
  if (rest.size() > page_items) {
    chunk.next = [held, first](const FetchContext&) { return page_from(held, first + page_items); };
  } else {
    chunk.remark = held->remark;
  }
  return chunk;
}

void flatten(const Json& value, const std::string& name, std::vector<Json>& fields) {
  const bool opens = value.is_object() ? !value.empty()
                                       : value.is_array() && std::ranges::any_of(value, &Json::is_structured);
  if (!opens) {
    fields.push_back({{"field", name}, {"value", value}});
    return;
  }
  std::size_t index = 0;
  for (auto member = value.begin(); member != value.end(); ++member, ++index) {
    flatten(*member,
            value.is_array() ? fmt::format("{}[{}]", name, index)
                             : fmt::format("{}{}{}", name, name.empty() ? "" : ".", member.key()),
            fields);
  }
}

/// Breaks anywhere, since a path or a JSON value has no spaces.
void write_in_full(terminal::Page& page, std::string_view text) {
  constexpr std::size_t max_bytes = 256 * kib;
  for (const std::string& given : split(text.substr(0, max_bytes), '\n')) {
    const std::string safe = printable(given);
    std::string line;
    std::size_t width = 0;
    for (std::string_view rest = safe; !rest.empty();) {
      const terminal::Span letter(rest.substr(0, first_code_point(rest).length));
      if (width + letter.width() > page.screen().width) {
        page.line({std::exchange(line, {})});
        width = 0;
      }
      line += letter.text();
      width += letter.width();
      rest.remove_prefix(letter.text().size());
    }
    page.line({line});
  }
  if (text.size() > max_bytes)
    page.line({{fmt::format("… of {} in all", format_bytes(std::ssize(text))), terminal::Tone::faint}});
}

Topic prose_topic(std::string title, std::function<void(terminal::Page&)> prose) {
  return {std::move(title),
          [prose = std::move(prose)](const FetchContext&) { return Chunk{.prose = prose}; }};
}

}  // namespace

terminal::Span show_value(const Json& value, Show show) {
  if (value.is_null()) return {show == Show::datum ? "NULL" : "-", terminal::Tone::faint};
  const std::string text = terminal::cell_text(value);
  const auto number = show <= Show::datum ? std::nullopt : whole_number(value);
  const auto named = [&](const std::array<const char*, 3>& names) {
    return number >= 0 && number < 3 ? terminal::Span(names.at(*number)) : terminal::Span(text);
  };
  switch (show) {
    case Show::count: return number.transform(format_count).value_or(text);
    case Show::bytes: return number.transform(format_bytes).value_or(text);
    case Show::instant: return instant_text(value).value_or(text);
    case Show::seconds: return number.transform(seconds_text).value_or(text);
    case Show::file_name: return io::base_name(text);
    case Show::content: return named({"data", "deletes", "equality deletes"});
    case Show::entry_status: return named({"existing", "added", "deleted"});
    case Show::state: return {text, tone_of_state(text)};
    // Terminals disagree on how wide joined characters are, which would break the frame.
    default: return replace_all(shortened(text), "\u200d", "\\u200d");
  }
}

Chunk chunk_of(const Shape& shape, std::vector<Json> records) {
  Chunk chunk;
  for (const ShownColumn& column : shape.columns)
    chunk.columns.push_back({column.title, is_right_aligned(column, records)});
  for (Json& record : records) {
    ListItem& item = chunk.items.emplace_back();
    for (const ShownColumn& column : shape.columns) {
      const Json& value = value_at_path(record, column.path);
      item.cells.push_back(show_value(value, column.show));
      if (column.show == Show::state && value.is_string()) item.states.push_back(value.get<std::string>());
    }
    if (!shape.key_path.empty()) item.key = terminal::cell_text(value_at_path(record, shape.key_path));
    if (!shape.snapshot_path.empty()) item.snapshot_id = text_at_path(record, shape.snapshot_path);
    item.record = std::move(record);
  }
  return chunk;
}

Chunk first_page_of(Shape shape, std::vector<Json> records, std::string remark) {
  return page_from(std::make_shared<HeldRecords>(std::move(shape), std::move(records), std::move(remark)), 0);
}

Chunk fields_of_record(const Json& record) {
  std::vector<Json> fields;
  if (!record.empty()) flatten(record, "", fields);
  return chunk_of({{{"field", "/field"}, {"value", "/value"}}, "/field"}, std::move(fields));
}

Topic record_topic(std::string title, Json record) {
  if (record.size() == 2 && record.contains("field") && record.contains("value")) {
    return prose_topic(
        terminal::cell_text(record["field"]),
        [text = terminal::cell_text(record["value"])](terminal::Page& page) { write_in_full(page, text); });
  }
  return {std::move(title),
          [record = std::move(record)](const FetchContext&) { return fields_of_record(record); }, "field"};
}

Topic notice_topic(std::string title, std::string notice) {
  return prose_topic(std::move(title),
                     [notice = std::move(notice)](terminal::Page& page) { page.paragraph(notice, 0); });
}

}  // namespace icekeel::console
