#include "terminal/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace icekeel::terminal {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t label_width = 14;

/// Scales to the range 0 to `steps`. Only a `part` of zero gives 0.
std::size_t scale(std::int64_t part, std::int64_t whole, int steps) {
  if (part <= 0) return 0;
  return std::clamp<std::int64_t>(to_whole((ratio(part, whole).value_or(0) * steps) + 0.5), 1, steps);
}

}  // namespace

Span::Span(std::string_view text, Tone tone) : text_(printable(text)), tone_(tone) {}

std::size_t Span::width() const {
  // fmt knows which characters are wide, and shows it by how much it pads.
  const std::size_t room = text_.size();
  return room - (fmt::formatted_size("{:<{}}", text_, room) - text_.size());
}

void fit_columns(std::span<GridColumn> columns, std::span<const GridRow> rows) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].width = std::max(columns[i].width, Span(columns[i].title).width());
    for (const GridRow& row : rows) columns[i].width = std::max(columns[i].width, row.at(i).width());
  }
}

void Page::write(const Span& span) {
  if (!span.text().empty()) unfinished_.push_back(span);
}

void Page::pad(std::size_t width) {
  write(std::string(width, ' '));
}

void Page::end_line() {
  while (!unfinished_.empty() && trim(unfinished_.back().text()).empty()) unfinished_.pop_back();
  lines_.push_back(std::exchange(unfinished_, {}));
}

void Page::line(std::initializer_list<Span> spans, std::size_t indent) {
  pad(indent);
  for (const Span& span : spans) write(span);
  end_line();
}

void Page::wrap(const Span& text, std::size_t indent, std::size_t column) {
  std::string current;
  for (const std::string& word : split(text.text(), ' ')) {
    const std::size_t width = Span(word).width();
    if (!current.empty() && column + 1 + width > screen_.width) {
      write({std::exchange(current, {}), text.tone()});
      end_line();
      pad(column = indent);
    }
    column += width + (current.empty() ? 0 : 1);
    current += (current.empty() ? "" : " ") + word;
  }
  write({current, text.tone()});
  end_line();
}

void Page::paragraph(const Span& text, std::size_t indent) {
  pad(indent);
  wrap(text, indent, indent);
}

void Page::heading(std::string_view title, const Span& remark) {
  line();
  line({{title, Tone::strong}, "  ", remark});
}

void Page::fact(std::string_view label, const Span& text) {
  write({fmt::format("  {:<{}}", label, label_width), Tone::faint});
  wrap(text, label_width + 2, label_width + 2);
}

void Page::grid_row(std::span<const GridColumn> columns, const GridRow& row, std::size_t indent) {
  pad(indent);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t padding = columns[i].width - std::min(row.at(i).width(), columns[i].width);
    if (columns[i].right_aligned) pad(padding);
    write(row[i]);
    pad(gap + (columns[i].right_aligned ? 0 : padding));
  }
  end_line();
}

void Page::grid_titles(std::span<const GridColumn> columns, std::size_t indent) {
  GridRow titles;
  for (const GridColumn& column : columns) titles.emplace_back(column.title, Tone::faint);
  grid_row(columns, titles, indent);
}

void Page::grid(std::vector<GridColumn> columns, std::span<const GridRow> rows, std::size_t indent) {
  if (rows.empty()) return;
  fit_columns(columns, rows);
  grid_titles(columns, indent);
  for (const GridRow& row : rows) grid_row(columns, row, indent);
}

void Page::more(std::size_t total, std::size_t shown) {
  if (total <= shown) return;
  line({{fmt::format("… and {} more; --top N shows them",
                     format_count(static_cast<std::int64_t>(total - shown))),
         Tone::faint}},
       2);
}

std::string Page::take() {
  constexpr std::array<std::string_view, 8> codes = {"", "1", "2", "32", "36", "1;33", "1;31", "36"};
  std::string text;
  for (const Line& line : take_lines()) {
    for (const Span& span : line) {
      text += !screen_.color || span.tone() == Tone::plain
                  ? span.text()
                  : fmt::format("\x1b[{}m{}\x1b[0m", codes.at(std::to_underlying(span.tone())), span.text());
    }
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

std::vector<Line> Page::take_lines() {
  return std::exchange(lines_, {});
}

std::string bar(std::int64_t part, std::int64_t whole, int width) {
  constexpr std::array<std::string_view, 8> eighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const std::size_t length = scale(part, whole, width * 8);
  std::string drawn;
  for (std::size_t i = 0; i < length / 8; ++i) drawn += "█";
  return drawn.append(eighths.at(length % 8));
}

std::string sparkline(std::span<const std::int64_t> values) {
  constexpr std::array<std::string_view, 9> heights = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string drawn;
  const std::int64_t highest = values.empty() ? 0 : std::ranges::max(values);
  for (const std::int64_t value : values) drawn += heights.at(scale(value, highest, 8));
  return drawn;
}

}  // namespace icekeel::terminal
