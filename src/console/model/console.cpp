#include "console/model/console.h"

#include <algorithm>

#include "base/text.h"
#include "console/model/commands.h"

namespace icekeel::console {
namespace {

/// Debounces loads, so that scrolling through a list fetches nothing for the items that the cursor passes.
constexpr std::int64_t settling_ms = 80;

}  // namespace

Console::Console(const std::vector<SourcePtr>& sources, Background background, Clipboard clipboard,
                 AthenaSettings athena)
    : background_(std::move(background)), clipboard_(std::move(clipboard)), athena_(std::move(athena)) {
  for (const SourcePtr& source : sources) {
    workspaces_.emplace_back(source);
    source_backgrounds_.push_back(background_.with_own_limit());
  }
}

void Console::press(Key key) {
  message_.clear();
  quiet_from_ms_ = now_ms_ + settling_ms;
  if (key == "Ctrl-C")
    return workspace().editor() != nullptr && workspace().editor()->cancel() ? void() : quit();
  if (prompt_ == Prompt::filter) return press_in_filter(key);
  if (prompt_ == Prompt::palette) return press_in_palette(key);
  if (prompt_ == Prompt::help && key != "q") return press_in_help(key);
  prompt_ = Prompt::none;
  if (workspace().editor() != nullptr && workspace().editor()->press(key)) return;
  for (const ConsoleCommand& command : keyed_commands()) {
    if (std::ranges::contains(command.keys, key)) return command.run(*this);
  }
}

void Console::paste(const std::string& text) {
  if (prompt_ == Prompt::filter || prompt_ == Prompt::palette) {
    typed_.insert(replace_all(trim(text), "\n", " "));
    press("End");
  } else if (workspace().editor() != nullptr) {
    workspace().editor()->paste(text);
  }
}

bool Console::tick(std::int64_t now_ms) {
  if (has_quit_) return false;  // Remaining messages wait until the terminal is restored.
  now_ms_ = now_ms;
  const bool has_changed = background_.deliver();
  if (now_ms < quiet_from_ms_) return has_changed;
  for (TabStack* tabs : workspace().visible()) tabs->pane().poll(source_backgrounds_[source_]);
  return has_changed;
}

void Console::quit() {
  has_quit_ = true;
  workspace().leave();
}

void Console::show_source(std::size_t index) {
  if (index == source_) return say(workspaces_.size() == 1 ? "There is no other source." : "");
  workspace().leave();
  source_ = index;
}

std::vector<std::string> Console::source_names() const {
  std::vector<std::string> names;
  for (const Workspace& each : workspaces_) names.push_back(each.source()->name);
  return names;
}

void Console::open_prompt(Prompt prompt) {
  TabStack* tabs = workspace().focused();
  if (prompt == Prompt::filter && tabs == nullptr) return;
  prompt_ = prompt;
  typed_ = TextField(prompt == Prompt::filter ? tabs->pane().filter() : "");
  palette_cursor_ = help_top_ = 0;
  // Otherwise a filter that hides the selection would move the focus from under it.
  if (prompt == Prompt::filter) workspace().focus(*tabs);
}

void Console::press_in_filter(Key key) {
  Pane& pane = workspace().focused()->pane();
  if (key == "Up" || key == "Down") return pane.move(key == "Up" ? -1 : 1);
  if (key == "Enter" || key == "Esc") prompt_ = Prompt::none;
  typed_.press(key);
  pane.set_filter(key == "Esc" ? "" : typed_.text());
}

std::vector<ConsoleCommand> Console::palette() {
  std::vector<ConsoleCommand> commands = palette_commands(*this);
  const std::vector<std::string> words = split(lowercase(typed_.text()), ' ');
  std::erase_if(commands, [&](const ConsoleCommand& command) {
    const std::string name = lowercase(command.name);
    return !std::ranges::all_of(words, [&](const std::string& word) { return name.contains(word); });
  });
  return commands;
}

void Console::run_from_palette(std::size_t index) {
  const std::vector<ConsoleCommand> commands = palette();
  prompt_ = Prompt::none;
  index < commands.size() ? commands[index].run(*this) : say("No command matches.");
}

void Console::press_in_palette(Key key) {
  if (key == "Enter") return run_from_palette(palette_cursor_);
  if (key == "Esc") {
    prompt_ = Prompt::none;
  } else if (key == "Up" || key == "Down" || key == "Tab") {
    const std::int64_t count = std::max<std::int64_t>(std::ssize(palette()), 1);
    palette_cursor_ =
        remainder_down(static_cast<std::int64_t>(palette_cursor_) + (key == "Up" ? -1 : 1), count);
  } else if (typed_.press(key)) {
    palette_cursor_ = 0;
  }
}

void Console::press_in_help(Key key) {
  constexpr std::size_t page_lines = 7;  // What the smallest window shows, less one.
  if (key == "Down" || key == "j" || key == "PageDown") {
    help_top_ += key == "PageDown" ? page_lines : 1;
  } else if (key == "Up" || key == "k" || key == "PageUp") {
    help_top_ -= std::min(help_top_, key == "PageUp" ? page_lines : 1);
  } else {
    prompt_ = Prompt::none;
  }
}

std::size_t Console::help_top(std::size_t hidden_lines) {
  help_top_ = std::min(help_top_, hidden_lines);
  return help_top_;
}

TabStack* Console::chosen_table() {
  TabStack* table = workspace().table();
  if (table == nullptr) say("Choose a table first, in the Catalog view.");
  return table;
}

void Console::copy_reference() {
  const TabStack* table = chosen_table();
  if (table == nullptr) return;
  // It may be pasted into a terminal.
  const std::string text = printable(quoted_table(table->subject().table->id));
  background_.run([this, text, copy = clipboard_.copy] {
    return [this, text, channel = copy(text)] {
      if (channel) return say(fmt::format("Copied with {}: {}", *channel, text));
      clipboard_.send_to_terminal(text);
      say(fmt::format("Sent to the terminal by OSC 52, which it may ignore: {}", text));
    };
  });
}

void Console::open_query(bool is_at_snapshot) {
  TabStack* table = chosen_table();
  if (table == nullptr) return;
  std::string snapshot_id;
  if (is_at_snapshot) {
    const ListItem* item = table->pane().selected();
    snapshot_id = item != nullptr && !item->snapshot_id.empty() ? item->snapshot_id : table->snapshot_id();
    if (snapshot_id.empty()) return say("Choose a snapshot first, in Snapshots, History or References.");
  }
  workspace().open_editor(sample_query(table->subject().table->id, snapshot_id), athena_);
}

void Console::browse_table() {
  if (const TabStack* table = chosen_table()) workspace().open_browser(*table->subject().table);
}

void Console::choose_snapshot() {
  TabStack* table = chosen_table();
  if (table == nullptr) return;
  const ListItem* item = table->pane().selected();
  std::string id = item != nullptr && item->snapshot_id != table->snapshot_id() ? item->snapshot_id : "";
  if (id == table->snapshot_id())
    return say("Space chooses a snapshot, in Snapshots, History or References.");
  say(id.empty() ? "The tabs show the current snapshot."
                 : "The tabs show this snapshot. Space again goes back.");
  table->choose_snapshot(std::move(id));
}

}  // namespace icekeel::console
