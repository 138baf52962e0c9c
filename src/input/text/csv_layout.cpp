#include "input/text/csv_layout.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "input/names.h"
#include "input/text/csv_records.h"
#include "input/values/dates.h"
#include "input/values/numbers.h"

namespace icekeel::input {
namespace {

constexpr std::size_t sampled_rows = 200;
constexpr std::size_t max_title_rows = 50;

struct SampleRow {
  std::vector<std::string> texts;
  std::int64_t line = 0;
  std::size_t end_offset = 0;
  std::int64_t end_line = 0;
  std::size_t filled = 0;
  std::vector<bool> quoted;
};

/// The rows that are not blank. One with a stray quote is taken as a single cell, since it may be a title.
std::vector<SampleRow> sample_rows(CsvCursor cursor) {
  std::vector<SampleRow> rows;
  for (std::vector<Cell> cells; rows.size() < sampled_rows; cells.clear()) {
    const CsvCursor before = cursor;
    try {
      if (!cursor.next(cells)) break;
    } catch (const Error&) {
      cursor = before;
      cursor.skip_line();
      cells = {{.kind = CellKind::field, .text = "#"}};
    }
    SampleRow row{.line = before.next_line(), .end_offset = cursor.offset(), .end_line = cursor.next_line()};
    for (const Cell& cell : cells) {
      row.texts.emplace_back(cell.text);
      row.filled += trim(cell.text).empty() ? 0 : 1;
      row.quoted.push_back(cell.kind == CellKind::string);
    }
    if (row.filled > 0) rows.push_back(std::move(row));
  }
  return rows;
}

bool is_value(const std::string& text) {
  return read_number(text, '.') || read_number(text, ',') || read_written_time(text);
}

/// One way to read the file, and how well it fits.
struct Reading {
  CsvDialect dialect;
  BackslashReading backslashes = BackslashReading::text;
  std::vector<SampleRow> rows;
  std::size_t header = 0;
  /// How many of the table's columns the header names.
  std::size_t named = 0;
  std::size_t width = 0;
  /// The rows from the header on that have that width.
  std::size_t regular = 0;

  auto rank() const { return std::tuple(named, width > 1 && 2 * regular > rows.size() - header, regular); }
};

/// A title fills few of the columns, and leaves out one that has values below. A header may leave out only
/// the first, where pandas puts its index.
bool is_title(const Reading& reading, std::size_t index) {
  const SampleRow& row = reading.rows[index];
  const auto below = std::span(reading.rows).subspan(index + 1);
  if (below.empty()) return false;
  if (row.texts.front().starts_with("# ") || row.texts.size() < reading.width) return true;
  const std::size_t fullest = std::ranges::max(below | std::views::transform(&SampleRow::filled));
  const bool lacks_only_index = row.filled + 1 == fullest && row.texts.front().empty();
  return row.filled < fullest && !lacks_only_index && row.filled <= std::max<std::size_t>(2, fullest / 2);
}

Reading read_with(const CsvDialect& dialect, const CsvCursor& cursor, const InputOptions& options,
                  const std::vector<Field>& known) {
  Reading reading{.dialect = dialect, .rows = sample_rows(cursor)};
  std::map<std::size_t, std::size_t> widths;
  for (const SampleRow& row : reading.rows) ++widths[row.texts.size()];
  for (std::size_t most = 0; const auto& [width, rows] : widths) {
    if (rows >= most) std::tie(reading.width, most) = std::pair(width, rows);
  }
  const bool searches = options.has_header && !options.header_line;
  const std::size_t candidates = std::min(reading.rows.size(), searches ? max_title_rows : 1);
  for (std::size_t i = 0; i < candidates && options.has_header; ++i) {
    const std::size_t named = std::ranges::count_if(
        reading.rows[i].texts, [&](const std::string& text) { return find_named(known, text).has_value(); });
    if (named > reading.named) std::tie(reading.header, reading.named) = std::pair(i, named);
  }
  while (reading.named == 0 && reading.header + 1 < candidates && is_title(reading, reading.header))
    ++reading.header;
  for (const SampleRow& row : std::span(reading.rows).subspan(reading.header))
    reading.regular += row.texts.size() == reading.width ? 1 : 0;
  return reading;
}

/// Whether the candidate header could really be a header. A row of the table's own column names always can.
bool has_names(const Reading& reading) {
  return reading.rows.empty() || reading.named > 0 ||
         std::ranges::none_of(reading.rows[reading.header].texts, is_value);
}

Reading best_reading(std::string_view text, std::int64_t first_line, std::string_view delimiters,
                     const InputOptions& options, const std::vector<Field>& known) {
  const bool has_only_returns = std::ranges::count(text, '\r') > 2 * std::ranges::count(text, '\n');
  std::vector<Reading> readings;
  for (const char delimiter : delimiters) {
    CsvDialect dialect{delimiter, options.quote, options.escape, /*skips_spaces=*/true,
                       has_only_returns ? '\r' : '\n'};
    const BackslashReading backslashes = find_backslash_reading(text, delimiter, options);
    dialect.has_backslash_escapes =
        backslashes == BackslashReading::escapes || backslashes == BackslashReading::dump;
    if (dialect.has_backslash_escapes) dialect.escape = '\\';
    readings.push_back(read_with(dialect, CsvCursor(text, dialect, first_line), options, known));
    readings.back().backslashes = backslashes;
  }
  // One column of numbers such as 1,5 is not two columns under a title. But a first row that splits as the
  // others do is not one long name either, even if it holds values.
  const auto rank = [&](const Reading& reading) {
    const bool splits_evenly = reading.width > 1 && reading.regular == reading.rows.size();
    return std::tuple(!options.has_header || has_names(reading) || splits_evenly, reading.rank());
  };
  std::ranges::stable_sort(readings, std::greater(), rank);
  if (readings.size() > 1 && rank(readings[0]) == rank(readings[1]) && std::get<1>(readings[0].rank())) {
    throw Error(ErrorKind::invalid,
                fmt::format("the file's columns may be separated by '{}' or by '{}'",
                            printable({&readings[0].dialect.delimiter, 1}),
                            printable({&readings[1].dialect.delimiter, 1})),
                "Say which with --delimiter.");
  }
  return std::move(readings.front());
}

std::vector<std::string> column_names(const Reading& reading, const InputOptions& options,
                                      const std::vector<Field>& known) {
  const SampleRow& header = reading.rows[reading.header];
  if (header.texts.size() > max_input_columns)
    fail_invalid("the file has over {} columns", max_input_columns);
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < header.texts.size(); ++i) {
    const auto has_value = [&](const SampleRow& row) {
      return i < row.texts.size() && !trim(row.texts[i]).empty();
    };
    std::string name(options.has_header ? trim(header.texts[i]) : i < known.size() ? known[i].name : "");
    if (options.has_header) name = std::string(without_guard(name, options));
    if (name.empty() && std::ranges::any_of(std::span(reading.rows).subspan(reading.header), has_value))
      name = fmt::format("_c{}", i);
    if (!name.empty() && !seen.insert(name).second) {
      throw Error(ErrorKind::invalid, fmt::format("line {}: two columns are named '{}'", header.line, name),
                  "Rename one. If this is not the header, pass --header-line or --no-header.");
    }
    names.push_back(std::move(name));
  }
  return names;
}

/// Spaces after delimiters are padding if the first row has one after each.
bool is_padded(std::string_view text, const Reading& reading) {
  const SampleRow& row = reading.rows[reading.header];
  const std::size_t start = reading.header == 0 ? 0 : reading.rows[reading.header - 1].end_offset;
  const std::string_view line = text.substr(start, row.end_offset - start);
  const std::array padded = {reading.dialect.delimiter, ' '};
  const std::string rest = replace_all(line, {padded.data(), padded.size()}, "");
  return row.texts.size() > 1 && (line.size() - rest.size()) / 2 >= row.texts.size() - 1;
}

/// Whether the rows show a writer that quotes what needs no quotes.
bool quotes_every_field(const Reading& reading) {
  const auto rows = std::span(reading.rows).subspan(reading.header);
  const auto is_plain = [](const std::string& text) {
    return text == trim(text) && text.find_first_of(",;|\t\r\n\"\\") == std::string::npos;
  };
  return std::ranges::any_of(rows.front().texts, is_plain) &&
         std::ranges::none_of(rows,
                              [](const SampleRow& row) { return std::ranges::contains(row.quoted, false); });
}

/// Throws unless all that is above the header can only be a title.
void check_header(const Reading& reading) {
  const SampleRow& header = reading.rows[reading.header];
  if (!has_names(reading)) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {} looks like a row of values, not a header", header.line),
                "If the file has no header, pass --no-header. If it has, give its line with --header-line.");
  }
  if (reading.header == 0) return;
  const SampleRow& above = reading.rows[reading.header - 1];
  if (above.filled < 2 || above.filled < above.texts.size() || above.texts.front().starts_with('#')) return;
  if (reading.named == 0 && above.filled + 1 == reading.width) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {} may be a title, or a header that lacks a name", above.line),
                "Give the header's line with --header-line, and give every column a name.");
  }
  if (above.filled == reading.width && above.end_line == header.line &&
      std::ranges::any_of(above.texts, is_value)) {
    throw Error(ErrorKind::invalid,
                fmt::format("line {} may be a title, or a row above the header", above.line),
                "Give the header's line with --header-line, or move the header to the top.");
  }
}

}  // namespace

CsvLayout find_csv_layout(std::string_view start, bool is_whole, const InputOptions& options,
                          const std::vector<Field>& known) {
  if (!is_whole && start.contains('\n')) start = start.substr(0, start.rfind('\n') + 1);
  std::string delimiters = options.delimiter                    ? std::string(1, *options.delimiter)
                           : options.format == InputFormat::tsv ? "\t"
                                                                : ",;\t|";
  CsvCursor preamble(start, {.newline = start.contains('\n') ? '\n' : '\r'}, 1);
  // Excel's own way to name the delimiter.
  if (start.size() > 5 && lowercase(start.substr(0, 4)) == "sep=" && (start[5] == '\r' || start[5] == '\n')) {
    delimiters = {options.delimiter.value_or(start[4])};
    preamble.skip_line();
  }
  while (preamble.next_line() < options.header_line && preamble.offset() < start.size()) preamble.skip_line();

  const std::string_view text = start.substr(preamble.offset());
  const Reading reading = best_reading(text, preamble.next_line(), delimiters, options, known);
  CsvLayout layout{reading.dialect, {}, options.has_header, false, preamble.offset(), preamble.next_line()};
  if (reading.rows.empty()) return layout;
  const SampleRow& header = reading.rows[reading.header];
  if (options.has_header && !options.header_line) check_header(reading);
  layout.names = column_names(reading, options, known);
  layout.dialect.skips_spaces = options.has_header && is_padded(text, reading);
  layout.quotes_all = quotes_every_field(reading);
  if (options.has_header) {
    layout.rows_offset += header.end_offset;
    layout.rows_line = header.end_line;
    layout.quoted_names = header.quoted;
  }
  layout.backslashes = reading.backslashes;
  return layout;
}

}  // namespace icekeel::input
