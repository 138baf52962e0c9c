#include "console/screen/frames.h"

#include "base/text.h"

namespace icekeel::console {
namespace {

using ftxui::Element;
using ftxui::Elements;

constexpr int marker_width = 2;

int line_cells(const terminal::Line& line) {
  int cells = 0;
  for (const terminal::Span& span : line) cells += cells_of(span);
  return cells;
}

terminal::Line grid_line(std::span<const terminal::GridColumn> columns, const terminal::GridRow& cells) {
  terminal::Line line;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const int padding = std::max(static_cast<int>(columns[i].width) - cells_of(cells[i]), 0);
    line.emplace_back(std::string((i == 0 ? 0 : 2) + (columns[i].right_aligned ? padding : 0), ' '));
    line.push_back(cells[i]);
    if (i + 1 < columns.size() && !columns[i].right_aligned) line.emplace_back(std::string(padding, ' '));
  }
  return line;
}

terminal::Line menu_line(const terminal::GridRow& cells, int width) {
  if (cells.size() == 1) return window_of(cells, 0, width);
  terminal::Line line = window_of({cells.front()}, 0, width - cells_of(cells.back()) - 1);
  line.append_range(terminal::Line{" ", cells.back()});
  return line;
}

Elements error_lines(Theme& theme, const Error& error, int width) {
  terminal::Page page({.width = static_cast<std::size_t>(width)});
  page.paragraph({error.what(), terminal::Tone::high}, 0);
  if (!error.next_step().empty()) page.paragraph(error.next_step(), 0);
  Elements lines;
  for (const terminal::Line& line : page.take_lines()) {
    // A word longer than the pane, such as a path, is broken.
    for (int skipped = 0; skipped < line_cells(line); skipped += std::max(width - 1, 1)) {
      terminal::Line part = window_of(line, skipped, width);
      const bool is_last = line_cells(line) <= skipped + width;
      if (!is_last) part.resize(part.size() - 2);  // The ellipsis, and the padding.
      lines.push_back(theme.draw(part));
      if (is_last) break;
    }
  }
  return lines;
}

class TabsDrawing {
 public:
  TabsDrawing(Theme& theme, Console& console, TabStack& tabs, TabsStyle style)
      : theme_(theme),
        console_(console),
        workspace_(console.workspace()),
        tabs_(tabs),
        pane_(tabs.pane()),
        is_menu_(style == TabsStyle::menu && tabs.trail().empty()),
        is_focused_(workspace_.focused() == &tabs) {}

  Element draw(Area room) {
    const int width = room.inside().width;
    Elements lines = tab_lines(width);
    if (const std::vector<std::string> trail = tabs_.trail(); !trail.empty()) {
      const terminal::Line path = {{"› " + join(trail, " › "), terminal::Tone::accent}};
      lines.push_back(theme_.draw(window_of(path, std::max(line_cells(path) - width, 0), width)));
    }
    const Elements failure = pane_.error() ? error_lines(theme_, *pane_.error(), width) : Elements();
    lines.append_range(failure);
    if (!is_menu_ && !pane_.is_prose() && pane_.rows() > 0) lines.push_back(title_line(width));
    const int height = std::max(room.inside().height - static_cast<int>(lines.size()), 1);
    pane_.fit(pane_.is_prose() ? width : std::max(width - marker_width, 1), height);
    for (std::size_t row = pane_.top(); row < std::min(pane_.rows(), pane_.top() + height); ++row)
      lines.push_back(pane_.is_prose() ? theme_.draw(panned(pane_.line(row), width)) : item_line(row, width));
    if (pane_.rows() == 0 && failure.empty()) {
      const bool is_ready = pane_.status() == Pane::Status::ready;
      lines.push_back(
          theme_.draw(terminal::Span(is_ready ? "Nothing to show." : "Loading…", terminal::Tone::faint)));
    }
    const Element footer = footer_text(room.width - 2);
    return draw_frame(theme_, room, is_focused_, title(), ftxui::vbox(std::move(lines)), footer) |
           theme_.on_click(focusing([] {})) | theme_.on_wheel([&pane = pane_](int rows) { pane.move(rows); });
  }

 private:
  std::function<void()> focusing(std::function<void()> action) const {
    return [&workspace = workspace_, &tabs = tabs_, action = std::move(action)] {
      workspace.focus(tabs);
      action();
    };
  }

  terminal::Line panned(const terminal::Line& line, int width) const {
    return window_of(line, static_cast<int>(pane_.left()), width);
  }

  terminal::Line title() const {
    terminal::Line line = {{tabs_.subject().title, terminal::Tone::strong}};
    if (!tabs_.snapshot_id().empty())
      line.emplace_back(" at snapshot " + tabs_.snapshot_id(), terminal::Tone::medium);
    return line;
  }

  Element footer_text(int room) {
    const std::string text = pane_.footer();
    if (text.empty()) return ftxui::emptyElement();
    const terminal::Line line = {
        {" " + text + " ", pane_.has_more() ? terminal::Tone::accent : terminal::Tone::plain}};
    return theme_.draw(window_of(line, 0, std::min(line_cells(line), room))) |
           theme_.on_click(focusing([&pane = pane_] { pane.load_more(); }));
  }

  Elements tab_lines(int width) {
    const std::vector<std::string> titles = tabs_.tab_titles();
    if (titles.size() == 1) return {};
    std::vector<Elements> rows(1);
    int used = 0;
    for (std::size_t i = 0; i < titles.size(); ++i) {
      const terminal::Span label(i == tabs_.tab() ? "[" + titles[i] + "]" : " " + titles[i] + " ");
      if (used + cells_of(label) > width) {
        rows.emplace_back();
        used = 0;
      }
      used += cells_of(label);
      rows.back().push_back(
          theme_.draw(terminal::Span(label.text(),
                                     i == tabs_.tab() ? terminal::Tone::accent : terminal::Tone::faint)) |
          theme_.on_click(focusing([&tabs = tabs_, i] { tabs.show_tab(i); })));
    }
    Elements lines;
    for (Elements& row : rows) lines.push_back(ftxui::hbox(std::move(row)));
    lines.push_back(
        theme_.draw(terminal::Span(replace_all(std::string(width, '-'), "-", "─"), terminal::Tone::faint)));
    return lines;
  }

  Element title_line(int width) const {
    terminal::GridRow titles;
    for (const terminal::GridColumn& column : pane_.columns())
      titles.emplace_back(column.title, terminal::Tone::strong);
    terminal::Line line = panned(grid_line(pane_.columns(), titles), width - marker_width);
    line.insert(line.begin(), "  ");
    return theme_.draw(line);
  }

  Element item_line(std::size_t row, int width) {
    const ListItem& item = pane_.item(row);
    const bool is_selected = row == pane_.cursor();
    const bool is_chosen = !item.snapshot_id.empty() && item.snapshot_id == tabs_.snapshot_id();
    terminal::Line line = is_menu_ ? menu_line(item.cells, width - marker_width)
                                   : panned(grid_line(pane_.columns(), item.cells), width - marker_width);
    line.insert(line.begin(), {{is_selected ? "›" : " ", terminal::Tone::accent},
                               {is_chosen ? "*" : " ", terminal::Tone::medium}});
    const bool opens = is_selected && is_focused_;
    const auto click = [&console = console_, &pane = pane_, row, opens] {
      opens ? console.press("Enter") : pane.select(row);
    };
    return (opens ? Theme::draw_inverted(line) : theme_.draw(line)) | theme_.on_click(focusing(click));
  }

  Theme& theme_;
  Console& console_;
  Workspace& workspace_;
  TabStack& tabs_;
  Pane& pane_;
  bool is_menu_;
  bool is_focused_;
};

Element sized(Element element, Area room) {
  return std::move(element) | ftxui::size(ftxui::WIDTH, ftxui::EQUAL, room.width) |
         ftxui::size(ftxui::HEIGHT, ftxui::EQUAL, room.height);
}

}  // namespace

Element draw_frame(Theme& theme, Area room, bool is_focused, const terminal::Line& title, Element content,
                   Element footer) {
  terminal::Line label = window_of(title, 0, std::min(line_cells(title), room.inside().width));
  label.insert(label.begin(), " ");
  label.emplace_back(" ");
  const Element corner = sized(ftxui::emptyElement(), {1, 1});
  const Element labels = ftxui::vbox(
      {ftxui::hbox({corner, theme.draw(label) | ftxui::clear_under}), ftxui::filler(),
       ftxui::hbox({sized(ftxui::emptyElement(), {1, 1}), std::move(footer) | ftxui::clear_under})});
  // Clipped, so that content which is too tall does not squeeze its lines.
  const Element inner = sized(std::move(content) | ftxui::focusPosition(0, 0) | ftxui::frame, room.inside());
  return sized(ftxui::dbox({ftxui::hbox({ftxui::text(" "), inner}) | theme.border(is_focused), labels}),
               room);
}

Element draw_tabs(Theme& theme, Console& console, TabStack& tabs, Area room, TabsStyle style) {
  return TabsDrawing(theme, console, tabs, style).draw(room);
}

Element draw_field(const TextField& field, Area room, bool is_focused) {
  std::vector<Elements> rows(1);
  std::size_t cursor_row = 0;
  int used = 0;
  const std::string text = field.text() + " ";
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view letter =
        std::string_view(text).substr(at, first_code_point(std::string_view(text).substr(at)).length);
    const terminal::Span shown(letter == "\n" ? " " : letter);
    if (used + cells_of(shown) > room.width) {
      rows.emplace_back();
      used = 0;
    }
    if (at == field.cursor()) cursor_row = rows.size() - 1;
    rows.back().push_back(ftxui::text(shown.text()) |
                          (is_focused && at == field.cursor() ? ftxui::inverted : ftxui::nothing));
    used = letter == "\n" ? room.width : used + cells_of(shown);
    at += letter.size();
  }
  Elements lines;
  const std::size_t first = cursor_row - std::min<std::size_t>(cursor_row, room.height - 1);
  for (std::size_t row = first; row < std::min(rows.size(), first + room.height); ++row)
    lines.push_back(ftxui::hbox(std::move(rows[row])));
  return sized(ftxui::vbox(std::move(lines)), room);
}

}  // namespace icekeel::console
