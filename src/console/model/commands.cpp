#include "console/model/commands.h"

#include <limits>

namespace icekeel::console {
namespace {

using Run = std::function<void(Console&)>;

Run on_tabs(std::function<void(Workspace&, TabStack&)> act) {
  return [act = std::move(act)](Console& console) {
    if (TabStack* tabs = console.workspace().focused()) act(console.workspace(), *tabs);
  };
}

template <typename Method, typename... Arguments>
Run on_pane(Method method, Arguments... arguments) {
  return on_tabs([=](Workspace&, TabStack& tabs) { std::invoke(method, tabs.pane(), arguments...); });
}

Run show_view(ViewName view) {
  return [view](Console& console) { console.workspace().show(view); };
}

Run prompt_for(Prompt prompt) {
  return [prompt](Console& console) { console.open_prompt(prompt); };
}

/// Moves through the tabs of a frame, and from its first tab to the previous frame.
Run sideways(int step) {
  return on_tabs([step](Workspace& workspace, TabStack& tabs) {
    const std::int64_t tab = static_cast<std::int64_t>(tabs.tab()) + step;
    tab >= 0 && tab < std::ssize(tabs.tab_titles()) ? tabs.show_tab(tab)
                                                    : workspace.move_focus(step, /*wraps=*/false);
  });
}

/// Switches the tabs of the last frame, wherever the focus is.
Run turn_tab(int step) {
  return on_tabs([step](Workspace& workspace, TabStack&) {
    TabStack& tabs = *workspace.visible().back();
    tabs.show_tab(
        remainder_down(static_cast<std::int64_t>(tabs.tab()) + step, std::ssize(tabs.tab_titles())));
  });
}

void open_item(Workspace& workspace, TabStack& tabs) {
  tabs.pane().topic().follow ? workspace.move_focus(1, /*wraps=*/false) : tabs.drill();
}

void filter_runs(Console& console) {
  const std::vector<TabStack*> decks = console.workspace().chain();
  if (console.workspace().view() != ViewName::jobs || decks.size() < 2)
    return console.say("F filters the runs of a job, in the Jobs view.");
  decks.back()->show_tab(0);
  while (decks.back()->go_back()) {
  }
  decks.back()->pane().cycle_state();
}

void filter_crawlers(Console& console) {
  if (console.workspace().view() != ViewName::crawlers) return console.say("G filters the Crawlers view.");
  console.workspace().chain().front()->pane().cycle_state();
}

const std::vector<ConsoleCommand>& movements() {
  constexpr std::int64_t far = std::numeric_limits<std::int32_t>::max();
  static const std::vector<ConsoleCommand> commands = {
      {{"j", "Down"}, "Down", on_pane(&Pane::move, 1)},
      {{"k", "Up"}, "Up", on_pane(&Pane::move, -1)},
      {{"PageDown", "Ctrl-D"}, "A page down", on_pane(&Pane::page, 1)},
      {{"PageUp", "Ctrl-U"}, "A page up", on_pane(&Pane::page, -1)},
      {{"Home", "g"}, "To the top", on_pane(&Pane::move, -far)},
      {{"End"}, "To the bottom", on_pane(&Pane::move, far)},
      {{"Right"}, "Next frame or tab", sideways(1)},
      {{"Left"}, "Previous frame or tab", sideways(-1)},
      {{"Tab"}, "Next frame", [](Console& console) { console.workspace().move_focus(1, /*wraps=*/true); }},
      {{"BackTab"},
       "Previous frame",
       [](Console& console) { console.workspace().move_focus(-1, /*wraps=*/true); }},
      {{"]"}, "Next tab", turn_tab(1)},
      {{"["}, "Previous tab", turn_tab(-1)},
      {{">", "."}, "Pan right", on_pane(&Pane::pan, 1)},
      {{"<", ","}, "Pan left", on_pane(&Pane::pan, -1)},
      {{"Enter"}, "Open", on_tabs(open_item)},
      {{"Esc", "Backspace"}, "Back", [](Console& console) { console.workspace().go_back(); }},
      {{":"}, "Command palette", prompt_for(Prompt::palette)},
  };
  return commands;
}

const std::vector<ConsoleCommand>& actions() {
  static const std::vector<ConsoleCommand> commands = {
      {{"1"}, "Catalog view", show_view(ViewName::catalog)},
      {{"2"}, "Jobs view", show_view(ViewName::jobs)},
      {{"3"}, "Crawlers view", show_view(ViewName::crawlers)},
      {{"S"},
       "Next source",
       [](Console& console) {
         console.show_source((console.source_index() + 1) % console.source_names().size());
       }},
      {{"/"}, "Filter what is loaded", prompt_for(Prompt::filter)},
      {{"F"}, "Filter runs by state", filter_runs},
      {{"G"}, "Filter crawlers by state", filter_crawlers},
      {{"l"}, "Load more", on_pane(&Pane::load_more)},
      {{"r"}, "Refresh, or try again", [](Console& console) { console.workspace().refresh(); }},
      {{"i"}, "Every field of the item", on_tabs([](Workspace&, TabStack& tabs) { tabs.open_record(); })},
      {{" "}, "Choose the snapshot", &Console::choose_snapshot},
      {{"y"}, "Copy the table's name", &Console::copy_reference},
      {{"Q"}, "Query the table", [](Console& console) { console.open_query(/*is_at_snapshot=*/false); }},
      {{"V"}, "Query the snapshot", [](Console& console) { console.open_query(/*is_at_snapshot=*/true); }},
      {{"b"}, "Browse the table's location", &Console::browse_table},
      {{"?"}, "Help", prompt_for(Prompt::help)},
      {{"q"}, "Quit", &Console::quit},
  };
  return commands;
}

}  // namespace

std::span<const ConsoleCommand> keyed_commands() {
  static const std::vector<ConsoleCommand> commands = [] {
    std::vector<ConsoleCommand> all = movements();
    all.append_range(actions());
    return all;
  }();
  return commands;
}

std::vector<ConsoleCommand> palette_commands(Console& console) {
  std::vector<ConsoleCommand> commands = actions();
  const std::vector<std::string> tabs = console.workspace().chain().back()->tab_titles();
  for (std::size_t i = 0; tabs.size() > 1 && i < tabs.size(); ++i) {
    commands.push_back({{}, "Tab: " + tabs[i], [i](Console& own) {
                          Workspace& workspace = own.workspace();
                          workspace.show(workspace.view());
                          workspace.chain().back()->show_tab(i);
                          workspace.focus(*workspace.chain().back());
                        }});
  }
  const std::vector<std::string> sources = console.source_names();
  for (std::size_t i = 0; i < sources.size(); ++i)
    commands.push_back({{}, "Source: " + sources[i], [i](Console& own) { own.show_source(i); }});
  return commands;
}

}  // namespace icekeel::console
