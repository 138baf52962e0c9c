#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace icekeel::terminal {

/// The style of a piece of text. `low`, `medium` and `high` are the colours of the severities.
enum class Tone : std::uint8_t { plain, strong, faint, good, low, medium, high, accent };

/// Text in one tone. The constructor escapes control characters, so no caller can forget to.
class Span {
 public:
  Span(std::string_view text, Tone tone = Tone::plain);
  Span(const std::string& text, Tone tone = Tone::plain) : Span(std::string_view(text), tone) {}
  Span(const char* text = "", Tone tone = Tone::plain) : Span(std::string_view(text), tone) {}

  const std::string& text() const { return text_; }
  Tone tone() const { return tone_; }
  /// In columns of a terminal.
  std::size_t width() const;

 private:
  std::string text_;
  Tone tone_;
};

using Line = std::vector<Span>;

/// The width of the output, and whether it takes colour.
struct Screen {
  bool color = false;
  std::size_t width = 100;
};

/// The title, alignment and width of a table column.
struct GridColumn {
  std::string title;
  bool right_aligned = false;
  std::size_t width = 0;
};
inline GridColumn left(std::string title) {
  return {std::move(title), false};
}
inline GridColumn right(std::string title) {
  return {std::move(title), true};
}
using GridRow = std::vector<Span>;

/// Widens `columns` to fit their titles and `rows`.
void fit_columns(std::span<GridColumn> columns, std::span<const GridRow> rows);

/// Text for a terminal, built up line by line.
class Page {
 public:
  explicit Page(Screen screen) : screen_(screen) {}

  /// Never wrapped, so a command stays whole for copying.
  void line(std::initializer_list<Span> spans = {}, std::size_t indent = 0);
  void paragraph(const Span& text, std::size_t indent = 2);
  /// After a blank line.
  void heading(std::string_view title, const Span& remark = {});
  /// A label, with its text wrapped beside it.
  void fact(std::string_view label, const Span& text);

  void grid(std::vector<GridColumn> columns, std::span<const GridRow> rows, std::size_t indent = 2);
  /// The parts of `grid`, for rows that arrive over time.
  void grid_titles(std::span<const GridColumn> columns, std::size_t indent);
  void grid_row(std::span<const GridColumn> columns, const GridRow& row, std::size_t indent);
  /// Says how many rows were left out, if any.
  void more(std::size_t total, std::size_t shown);

  const Screen& screen() const { return screen_; }
  /// What has been written since the last call.
  std::string take();
  /// The same as styled lines, for a caller that draws them itself.
  std::vector<Line> take_lines();

 private:
  void write(const Span& span);
  void pad(std::size_t width);
  void wrap(const Span& text, std::size_t indent, std::size_t column);
  void end_line();

  Screen screen_;
  std::vector<Line> lines_;
  Line unfinished_;
};

/// `part` of `whole` as a bar of up to `width` cells. Anything above zero shows.
std::string bar(std::int64_t part, std::int64_t whole, int width);
/// A cell for each value, as high as the value is.
std::string sparkline(std::span<const std::int64_t> values);

}  // namespace icekeel::terminal
