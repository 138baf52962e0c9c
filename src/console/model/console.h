#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "console/model/workspace.h"

namespace icekeel::console {

/// The ways to copy text to the user's clipboard.
struct Clipboard {
  /// Passes text to a desktop clipboard program, and returns the program's name; or nothing if none accepted
  /// it. It blocks.
  std::function<std::optional<std::string>(const std::string& text)> copy;
  /// Sends text by OSC 52, which a terminal does not acknowledge.
  std::function<void(const std::string& text)> send_to_terminal;
};

/// The overlay that receives key presses instead of the panes.
enum class Prompt : std::uint8_t { none, filter, palette, help };

class Console;

/// A console command, and the keys that are bound to it.
struct ConsoleCommand {
  /// The help shows the first key. Empty for a command that only the palette has.
  std::vector<std::string> keys;
  std::string name;
  std::function<void(Console&)> run;
};

/// The whole state of the console, and what each key does to it. It knows nothing of a terminal, and none of
/// its methods waits. Use it from one thread.
class Console {
 public:
  Console(const std::vector<SourcePtr>& sources, Background background, Clipboard clipboard,
          AthenaSettings athena);

  void press(Key key);
  /// Inserts text into the active field. Pasted text is never treated as key presses.
  void paste(const std::string& text);
  /// Applies the replies that have arrived, and starts the loads that are due. Returns true if anything may
  /// have changed.
  bool tick(std::int64_t now_ms);
  /// Shows a message in the status line, until the next key press.
  void say(std::string message) { message_ = std::move(message); }
  void quit();

  void show_source(std::size_t index);
  void open_prompt(Prompt prompt);
  void copy_reference();
  void open_query(bool is_at_snapshot);
  void browse_table();
  void choose_snapshot();

  bool has_quit() const { return has_quit_; }
  Workspace& workspace() { return workspaces_[source_]; }
  std::size_t source_index() const { return source_; }
  std::vector<std::string> source_names() const;
  const std::string& message() const { return message_; }
  Prompt prompt() const { return prompt_; }
  const TextField& typed() const { return typed_; }
  /// The palette's commands that match the typed text.
  std::vector<ConsoleCommand> palette();
  std::size_t palette_cursor() const { return palette_cursor_; }
  void run_from_palette(std::size_t index);
  /// The first line of the help to show, when `hidden_lines` of it do not fit.
  std::size_t help_top(std::size_t hidden_lines);

 private:
  void press_in_filter(Key key);
  void press_in_palette(Key key);
  void press_in_help(Key key);
  /// Null, with a message, if no table is chosen.
  TabStack* chosen_table();

  std::deque<Workspace> workspaces_;
  std::size_t source_ = 0;
  Background background_;
  /// One for each source.
  std::vector<Background> source_backgrounds_;
  Clipboard clipboard_;
  AthenaSettings athena_;

  Prompt prompt_ = Prompt::none;
  TextField typed_;
  std::size_t palette_cursor_ = 0;
  std::size_t help_top_ = 0;
  std::string message_;
  bool has_quit_ = false;
  std::int64_t now_ms_ = 0;
  std::int64_t quiet_from_ms_ = 0;
};

}  // namespace icekeel::console
