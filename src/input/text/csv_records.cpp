#include "input/text/csv_records.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "rows/output/formula_guard.h"

namespace icekeel::input {
namespace {

bool repeats_header(std::span<const Cell> cells, const CsvLayout& layout) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  if (cells.size() < 2 || cells.size() != layout.quoted_names.size()) return false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string_view text = cells[i].text;
    if (trim(text.starts_with(mark) ? text.substr(mark.size()) : text) != layout.names[i] ||
        (cells[i].kind == CellKind::string) != layout.quoted_names[i])
      return false;
  }
  return true;
}

/// Reads the records of one chunk. Its arguments must outlive it.
class CsvRecordReader {
 public:
  CsvRecordReader(std::string_view text, const CsvLayout& layout, const InputOptions& options)
      : layout_(layout), options_(options), has_backslashes_(text.contains('\\')) {}

  bool is_row(std::span<const Cell> cells) const {
    const auto is_blank = [&](const Cell& cell) {
      return (cell.kind == CellKind::field || layout_.quotes_all) && trim(cell.text).empty();
    };
    if (layout_.names.empty()) return false;
    if (std::ranges::all_of(cells, is_blank))
      return !options_.skips_empty_rows && cells.size() >= layout_.names.size();
    if (layout_.dialect.has_backslash_escapes && cells.size() == 1 && cells.front().text == dump_end)
      return false;
    return !repeats_header(cells, layout_);
  }

  /// Makes a record of `cells.front()`, which the fields follow. It lasts until the next call.
  void make_record(std::vector<Cell>& cells) {
    if (!unescaped_.empty()) unescaped_.clear();
    const std::size_t count = cells.size() - 1;
    const auto refuse = [&](std::string_view next_step) {
      throw Error(ErrorKind::invalid,
                  fmt::format("it has {}, and the header has {}",
                              counted(static_cast<std::int64_t>(count), "field"), layout_.names.size()),
                  std::string(next_step) + (has_backslashes_ && !layout_.dialect.has_backslash_escapes
                                                ? " If it is a dump, pass --backslashes escapes."
                                                : ""));
    };
    std::size_t kept = 1;
    for (std::size_t i = 0; i < std::max(count, layout_.names.size()); ++i) {
      if (i >= layout_.names.size() || layout_.names[i].empty()) {
        if (i < count && !trim(cells[i + 1].text).empty())
          refuse(
              "Quote each value that holds the delimiter, and give every column a name; or pass "
              "--delimiter.");
      } else if (i >= count) {
        if (!options_.pads_short_rows)
          refuse(
              "Is the file cut short, or is this a footer? To read missing fields as null, pass --pad-rows.");
      } else {
        if (kept != i + 1) cells[kept] = cells[i + 1];
        cells[kept].key = layout_.names[i];
        read_field(cells[kept++]);
      }
    }
    cells.front() = {
        .kind = CellKind::object, .inside = static_cast<std::uint32_t>(kept - 1), .has_header_keys = true};
  }

 private:
  bool is_null(std::string_view text) const {
    if (text.empty() && !layout_.dialect.has_backslash_escapes) return true;
    if (has_backslashes_ && text == dump_null && options_.backslashes != Backslashes::text) return true;
    return !options_.nulls.empty() && std::ranges::contains(options_.nulls, text);
  }

  void read_field(Cell& cell) {
    if (cell.kind == CellKind::string && layout_.backslashes == BackslashReading::dump) {
      throw Error(ErrorKind::invalid, R"(it has a field in quotes, and a dump's \N or \\x)",
                  "If its quotes are plain text, as in PostgreSQL's dumps, pass --quote none. Otherwise pass "
                  "--backslashes escapes or --backslashes text.");
    }
    cell.is_quoted = cell.kind == CellKind::string && !layout_.quotes_all;
    cell.kind = !cell.is_quoted && is_null(cell.text) ? CellKind::null : CellKind::field;
    if (cell.kind == CellKind::null || cell.text.empty()) return;
    // A dump has only one null marker, and escapes any text that could be confused with it.
    if (layout_.backslashes == BackslashReading::dump) cell.is_quoted = true;
    if (has_backslashes_ && layout_.backslashes != BackslashReading::text && cell.text.contains('\\'))
      read_backslashes(cell);
    if (cell.text.front() == '\'') {
      cell.text = without_guard(cell.text, options_);
      return;
    }
    // Excel's way to keep leading zeros.
    if (!cell.is_quoted && cell.text.starts_with("=\"") && cell.text.find('"', 2) + 1 == cell.text.size())
      cell.text = cell.text.substr(2, cell.text.size() - 3);
  }

  void read_backslashes(Cell& cell) {
    auto plain = unescape_dump_field(cell.text, layout_.dialect.delimiter);
    const auto refuse = [&](std::string_view why) {
      throw Error(ErrorKind::invalid,
                  fmt::format("column '{}': '{}' {}", cell.key, cell.text.substr(0, 80), why),
                  "Say which with --backslashes escapes, as in a database's dump, or --backslashes text.");
    };
    if (layout_.dialect.has_backslash_escapes) {
      if (!plain) refuse("has a backslash that starts no escape, so the file's may all be text");
      cell.text = unescaped_.emplace_back(*std::move(plain));
      cell.is_quoted = true;
    } else if (plain && (!cell.is_quoted || layout_.backslashes == BackslashReading::unproved_in_quotes)) {
      refuse("has backslashes that may be escapes or text");
    }
  }

  const CsvLayout& layout_;
  const InputOptions& options_;
  bool has_backslashes_;
  std::deque<std::string> unescaped_;
};

}  // namespace

std::string_view without_guard(std::string_view field, const InputOptions& options) {
  if (!rows::is_guarded(field) || options.guards == Guards::keep) return field;
  if (options.guards == Guards::strip) return field.substr(1);
  throw Error(
      ErrorKind::invalid,
      fmt::format("the apostrophe of {} may only guard it from a spreadsheet", field.substr(0, 80)),
      "For a file that --out wrote, pass --guards strip. If it is part of the value, pass --guards keep.");
}

void for_each_csv_record(std::string_view text, std::int64_t first_line, const CsvLayout& layout,
                         const InputOptions& options, const RecordVisitor& visit) {
  CsvCursor cursor(text, layout.dialect, first_line);
  CsvRecordReader reader(text, layout, options);
  for (std::vector<Cell> cells(1); cursor.next(cells); cells.resize(1)) {
    if (!reader.is_row(std::span(cells).subspan(1))) continue;
    try {
      reader.make_record(cells);
      visit(cells.front(), cursor.line());
    } catch (Error& error) {
      error.add_context(fmt::format("line {}", cursor.line()));
      throw;
    }
  }
}

}  // namespace icekeel::input
