#include "console/screen/layout.h"

#include <ranges>

#include "base/text.h"
#include "console/model/commands.h"

namespace icekeel::console {
namespace {

constexpr Area min_room{40, 12};
/// Below this, a table's frame takes the whole width while it has the focus.
constexpr int roomy_width = 120;

ftxui::Element draw_header(Theme& theme, Console& console, int width) {
  Workspace& workspace = console.workspace();
  ftxui::Elements views;
  int used = 0;
  for (const auto& [view, title] :
       {std::pair(ViewName::catalog, "1 Catalog"), std::pair(ViewName::jobs, "2 Jobs"),
        std::pair(ViewName::crawlers, "3 Crawlers")}) {
    const terminal::Span label = view == workspace.view()
                                     ? terminal::Span(fmt::format("[{}]", title), terminal::Tone::accent)
                                     : terminal::Span(fmt::format(" {} ", title), terminal::Tone::faint);
    used += cells_of(label);
    views.push_back(theme.draw(label) | theme.on_click([&workspace, view] { workspace.show(view); }));
  }
  // Of a long path, the end says most.
  terminal::Span name(workspace.source()->name, terminal::Tone::strong);
  if (const int room = std::max(width - used - 28, 12); cells_of(name) > room)
    name = {"…" + window_of({name}, cells_of(name) - room, room).front().text(), terminal::Tone::strong};
  const terminal::Line source = {
      {" icekeel  ", terminal::Tone::faint},
      name,
      {fmt::format("  source {} of {}", console.source_index() + 1, console.source_names().size()),
       terminal::Tone::faint}};
  views.insert(views.begin(), theme.draw(window_of(source, 0, width - used)) |
                                  theme.on_click([&console] { console.press("S"); }));
  return ftxui::hbox(std::move(views));
}

std::string hints_for(Workspace& workspace) {
  TabStack* tabs = workspace.focused();
  if (const QueryEditor* editor = workspace.editor()) {
    const bool is_running = tabs != nullptr && tabs->pane().status() <= Pane::Status::loading;
    return fmt::format("Ctrl-R run  {}Tab move  Esc {}",
                       editor->has_athena() ? "Ctrl-T here or Athena  " : "",
                       is_running        ? "cancel"
                       : tabs != nullptr ? "edit"
                                         : "close");
  }
  const ListItem* item = tabs->pane().selected();
  std::string hints = tabs->pane().has_more() ? "l more  " : "";
  if (item != nullptr && !item->snapshot_id.empty())
    return hints + "Enter manifests  Space choose  V query  Esc back";
  if (workspace.view() == ViewName::jobs && workspace.browser() == nullptr) hints += "F state  ";
  if (workspace.view() == ViewName::crawlers && workspace.browser() == nullptr) hints += "G state  ";
  if (item != nullptr) hints += "Enter open  ";
  if (tabs->pane().topic().follow) return hints + "/ filter  S source  : commands";
  return hints + (tabs->tab_titles().size() > 1 ? "←→ tabs  " : "") +
         (tabs->pane().can_pan() ? "<> pan  " : "") + "/ filter  Esc back";
}

ftxui::Element draw_status(Theme& theme, Console& console, int width, int lines) {
  if (console.prompt() == Prompt::filter)
    return ftxui::hbox({ftxui::text(" /"), draw_field(console.typed(), {width - 2, 1}, /*is_focused=*/true)});
  if (!console.message().empty())
    return draw_field(TextField(" " + console.message()), {width, lines}, false) | ftxui::bold;
  // While text is typed, those two keys are letters.
  const terminal::Span always(console.workspace().focused() != nullptr ? "? help  q quit " : "",
                              terminal::Tone::faint);
  terminal::Line line =
      window_of({" ", {hints_for(console.workspace()), terminal::Tone::faint}}, 0, width - cells_of(always));
  line.push_back(always);
  return theme.draw(line);
}

ftxui::Element draw_catalog(Theme& theme, Console& console, Area room) {
  const std::vector<TabStack*> decks = console.workspace().chain();
  TabStack* focused = console.workspace().focused();
  const bool is_narrow = room.width < roomy_width;
  const bool needs_room =
      !focused->trail().empty() || (focused->pane().error() && focused->pane().rows() == 0);
  if (decks.size() == 1 || (is_narrow && decks.size() == 3 && focused == decks.back()))
    return draw_tabs(theme, console, *focused, room, decks.size() == 1 ? TabsStyle::menu : TabsStyle::grid);

  const int width = decks.size() == 2 && needs_room
                        ? room.width
                        : std::clamp(room.width / 4, std::min(34, room.width / 2), 48);
  const int databases =
      std::clamp(static_cast<int>(decks[0]->pane().rows()) + 2, 3, std::max(room.height / 3, 3));
  const ftxui::Element lists =
      ftxui::vbox({draw_tabs(theme, console, *decks[0], {width, databases}, TabsStyle::menu),
                   draw_tabs(theme, console, *decks[1], {width, room.height - databases}, TabsStyle::menu)});
  if (decks.size() == 2) return ftxui::hbox({lists});
  return ftxui::hbox(
      {lists, draw_tabs(theme, console, *decks[2], {room.width - width, room.height}, TabsStyle::grid)});
}

/// A list above, and its selected item below.
ftxui::Element draw_stacked(Theme& theme, Console& console, Area room) {
  const std::vector<TabStack*> decks = console.workspace().visible();
  if (decks.size() == 1) return draw_tabs(theme, console, *decks[0], room, TabsStyle::grid);
  const int upper =
      std::clamp(static_cast<int>(decks[0]->pane().rows()) + 3, 4, std::max(room.height * 2 / 5, 4));
  return ftxui::vbox(
      {draw_tabs(theme, console, *decks[0], {room.width, upper}, TabsStyle::grid),
       draw_tabs(theme, console, *decks[1], {room.width, room.height - upper}, TabsStyle::grid)});
}

ftxui::Element draw_editor(Theme& theme, Console& console, QueryEditor& editor, Area room) {
  using enum QueryEditor::Focus;
  const Area upper{room.width, std::max(room.height / 3, 5)};
  const Area inside = upper.inside();
  ftxui::Elements engine = {
      theme.draw(terminal::Line{{"Runs on ", terminal::Tone::faint},
                                {editor.is_on_athena() ? "Athena" : "this machine", terminal::Tone::accent},
                                {editor.is_on_athena() ? ", which charges for it, in the workgroup " : "",
                                 terminal::Tone::faint}}) |
      theme.on_click([&console] { console.press("Ctrl-T"); })};
  if (editor.is_on_athena()) {
    engine.push_back(
        draw_field(editor.workgroup(), {std::max(inside.width - 55, 10), 1}, editor.focus() == workgroup) |
        theme.on_click([&editor] { editor.set_focus(workgroup); }));
  }
  const ftxui::Element query_frame =
      draw_frame(
          theme, upper, editor.focus() != result, {{"Query", terminal::Tone::strong}},
          ftxui::vbox({draw_field(editor.query(), {inside.width, inside.height - 1}, editor.focus() == query),
                       ftxui::hbox(std::move(engine))})) |
      theme.on_click([&editor] { editor.set_focus(query); });
  const Area lower{room.width, room.height - upper.height};
  return ftxui::vbox(
      {query_frame, editor.result() != nullptr
                        ? draw_tabs(theme, console, *editor.result(), lower, TabsStyle::grid)
                        : draw_frame(theme, lower, /*is_focused=*/false, {{"Result", terminal::Tone::strong}},
                                     theme.draw(terminal::Span("Nothing runs until you press Ctrl-R.",
                                                               terminal::Tone::faint)))});
}

std::string keys_text(const ConsoleCommand& command) {
  std::vector<std::string> names;
  for (const std::string& key : command.keys)
    names.push_back(key == " " ? "Space" : key == "BackTab" ? "Shift-Tab" : key);
  return join(names, " ");
}

/// In two columns if there is the width for them.
std::vector<terminal::Line> help_lines(bool is_wide) {
  const std::span<const ConsoleCommand> commands = keyed_commands();
  const std::size_t rows = is_wide ? (commands.size() + 1) / 2 : commands.size();
  std::vector<terminal::Line> lines;
  for (std::size_t i = 0; i < rows; ++i) {
    terminal::Line& line = lines.emplace_back(terminal::Line{
        {fmt::format("{:<17}", keys_text(commands[i])), terminal::Tone::accent}, commands[i].name});
    if (is_wide) line = window_of(line, 0, 41);
    if (i + rows < commands.size())
      line.append_range(
          terminal::Line{{fmt::format("{:<7}", keys_text(commands[i + rows])), terminal::Tone::accent},
                         commands[i + rows].name});
  }
  lines.emplace_back();
  lines.push_back(
      {{"A click selects, a second opens, and one on a footer loads more.", terminal::Tone::faint}});
  return lines;
}

ftxui::Element draw_help(Theme& theme, Console& console, Area room) {
  constexpr int full_width = 80;
  const std::vector<terminal::Line> lines = help_lines(room.width >= full_width);
  const Area box{std::min(room.width, full_width), std::min(room.height, static_cast<int>(lines.size()) + 2)};
  const auto shown = static_cast<std::size_t>(box.inside().height);
  const std::size_t hidden = lines.size() - shown;
  ftxui::Elements drawn;
  for (const terminal::Line& line : std::span(lines).subspan(console.help_top(hidden), shown))
    drawn.push_back(theme.draw(window_of(line, 0, box.inside().width)));
  return draw_frame(theme, box, /*is_focused=*/true,
                    {{"Keys", terminal::Tone::strong},
                     {hidden > 0 ? "; j and k scroll" : "; : lists the commands too", terminal::Tone::faint}},
                    ftxui::vbox(std::move(drawn)));
}

ftxui::Element draw_palette(Theme& theme, Console& console, Area room) {
  const Area box{std::min(room.width, 60), std::min(room.height, 18)};
  const Area inside = box.inside();
  const std::vector<ConsoleCommand> commands = console.palette();
  ftxui::Elements lines = {
      ftxui::hbox({ftxui::text(": "), draw_field(console.typed(), {inside.width - 2, 1}, true)})};
  const auto shown = static_cast<std::size_t>(std::max(inside.height - 1, 1));
  const std::size_t first = console.palette_cursor() - std::min(console.palette_cursor(), shown - 1);
  for (std::size_t i = first; i < std::min(commands.size(), first + shown); ++i) {
    const bool is_selected = i == console.palette_cursor();
    terminal::Line line = window_of({is_selected ? "› " : "  ", commands[i].name}, 0, inside.width - 6);
    line.emplace_back(fmt::format("{:>6}", keys_text(commands[i])), terminal::Tone::faint);
    lines.push_back((is_selected ? Theme::draw_inverted(line) : theme.draw(line)) |
                    theme.on_click([&console, i] { console.run_from_palette(i); }));
  }
  return draw_frame(theme, box, /*is_focused=*/true, {{"Commands", terminal::Tone::strong}},
                    ftxui::vbox(std::move(lines)));
}

}  // namespace

ftxui::Element draw_console(Theme& theme, Console& console, Area room) {
  if (room.width < min_room.width || room.height < min_room.height)
    return ftxui::paragraph(
        fmt::format("The window must be {} by {}. Ctrl-C quits.", min_room.width, min_room.height));
  Workspace& workspace = console.workspace();
  // A long message takes a second and a third line.
  const int message_lines = std::min(((cells_of(console.message()) + 1) / room.width) + 1, 3);
  const Area body{room.width, room.height - 1 - message_lines};
  // A prompt is drawn first, so that it takes the clicks.
  const ftxui::Element popup = console.prompt() == Prompt::help      ? draw_help(theme, console, body)
                               : console.prompt() == Prompt::palette ? draw_palette(theme, console, body)
                                                                     : ftxui::emptyElement();
  const Prompt prompt = console.prompt();
  const ftxui::Decorator closes =
      prompt == Prompt::none
          ? ftxui::Decorator(ftxui::nothing)
          : theme.on_click([&console, prompt] { console.press(prompt == Prompt::filter ? "Enter" : "Esc"); });
  const ftxui::Element header = draw_header(theme, console, room.width);
  const ftxui::Element frames = workspace.editor() != nullptr
                                    ? draw_editor(theme, console, *workspace.editor(), body)
                                : workspace.view() == ViewName::catalog && workspace.browser() == nullptr
                                    ? draw_catalog(theme, console, body)
                                    : draw_stacked(theme, console, body);
  return ftxui::vbox({header, ftxui::dbox({frames, popup | ftxui::clear_under | ftxui::center}),
                      draw_status(theme, console, room.width, message_lines)}) |
         closes;
}

}  // namespace icekeel::console
