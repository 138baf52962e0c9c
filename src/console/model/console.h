#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "console/model/workspace.h"

namespace icekeel::console {

struct Clipboard {
  /// Hands text to a program of the desktop's, and names it. Nothing if none took it. It blocks.
  std::function<std::optional<std::string>(const std::string& text)> copy;
  /// By OSC 52, to which a terminal gives no answer.
  std::function<void(const std::string& text)> send_to_terminal;
};

/// What takes the keys for a while, in place of the panes.
enum class Prompt : std::uint8_t { none, filter, palette, help };

class Console;

struct Order {
  /// The first is the one to show. None for an order that only the palette has.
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
  /// Into the field that is being typed in. Pasted text is never taken for keys.
  void paste(const std::string& text);
  /// Takes the replies that have come, and starts the loads that are due. True if anything may have changed.
  bool tick(std::int64_t now_ms);
  /// For the status line, until the next key.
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
  /// The palette's orders that match what is typed.
  std::vector<Order> palette();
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
  /// By source.
  std::vector<Background> lanes_;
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
