#include "console/screen/terminal.h"

#include <termios.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ftxui/component/component.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <ftxui/screen/terminal.hpp>
#include <iostream>

#include "base/interrupt.h"
#include "console/screen/layout.h"

namespace icekeel::console {
namespace {

// A handler can reach only globals.
termios modes_before{};

void restore_and_die(int number) {
  // Turns off bracketed paste and the mouse, and restores line wrapping, the cursor and the main screen.
  constexpr std::string_view reset =
      "\x1b[?2004l\x1b[?1006l\x1b[?1015l\x1b[?1003l\x1b[?1000l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
  [[maybe_unused]] const auto written = ::write(STDOUT_FILENO, reset.data(), reset.size());
  ::tcsetattr(STDIN_FILENO, TCSANOW, &modes_before);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// FTXUI's handlers return after a fault, which then repeats for ever, and hide which signal came. It
/// installs them at the start, and again after Ctrl-Z.
void take_signals_back() {
  struct sigaction current{};
  ::sigaction(SIGSEGV, nullptr, &current);
  if (current.sa_handler == restore_and_die) return;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGQUIT})
    std::signal(number, restore_and_die);
  catch_interrupts();
  std::cout << "\x1b[?2004h" << std::flush;  // Turns on bracketed paste.
}

std::vector<std::string> keys_of(const ftxui::Event& event) {
  using ftxui::Event;
  static const std::vector<std::pair<Event, const char*>> names = {{Event::Return, "Enter"},
                                                                   {Event::Escape, "Esc"},
                                                                   {Event::Tab, "Tab"},
                                                                   {Event::TabReverse, "BackTab"},
                                                                   {Event::Backspace, "Backspace"},
                                                                   {Event::Delete, "Delete"},
                                                                   {Event::ArrowUp, "Up"},
                                                                   {Event::ArrowDown, "Down"},
                                                                   {Event::ArrowLeft, "Left"},
                                                                   {Event::ArrowRight, "Right"},
                                                                   {Event::Home, "Home"},
                                                                   {Event::End, "End"},
                                                                   {Event::Special("\x1b[1~"), "Home"},
                                                                   {Event::Special("\x1b[4~"), "End"},
                                                                   {Event::PageUp, "PageUp"},
                                                                   {Event::PageDown, "PageDown"}};
  const std::string& input = event.input();
  if (event.is_character()) return {input};
  if (const auto found = std::ranges::find(names, event, &std::pair<Event, const char*>::first);
      found != names.end())
    return {found->second};
  if (input.size() == 1 && input[0] >= 1 && input[0] <= 26)
    return {fmt::format("Ctrl-{:c}", 'A' + input[0] - 1)};
  if (input.size() != 2 || input[0] != '\x1b') return {};
  // A key that arrived immediately after Esc.
  std::vector<std::string> keys = keys_of(
      input[1] >= ' ' && input[1] < '\x7f' ? Event::Character(input[1]) : Event::Special(input.substr(1)));
  keys.insert(keys.begin(), "Esc");
  return keys;
}

Area terminal_room() {
  const ftxui::Dimensions size = ftxui::Terminal::Size();
  return {size.dimx, size.dimy};
}

void use_mouse(Console& console, const ftxui::Mouse& mouse) {
  using ftxui::Mouse;
  const bool is_wheel = mouse.button == Mouse::WheelUp || mouse.button == Mouse::WheelDown;
  if (mouse.motion != Mouse::Pressed || (!is_wheel && mouse.button != Mouse::Left)) return;
  // The model may have changed since it was last drawn, so it is laid out again.
  Theme theme(/*has_color=*/false);
  const Area room = terminal_room();
  ftxui::Screen unseen(room.width, room.height);
  ftxui::Render(unseen, draw_console(theme, console, room));
  console.say("");
  is_wheel ? theme.turn_wheel(mouse.x, mouse.y, mouse.button == Mouse::WheelUp ? -3 : 3)
           : theme.click(mouse.x, mouse.y);
}

}  // namespace

void run_on_terminal(Console& console, bool has_color) {
  ::tcgetattr(STDIN_FILENO, &modes_before);
  auto screen = ftxui::ScreenInteractive::Fullscreen();
  screen.ForceHandleCtrlC(false);
  const std::shared_ptr<void> unmarks_pastes(nullptr,
                                             [](void*) { std::cout << "\x1b[?2004l" << std::flush; });
  std::optional<std::string> pasted;
  std::optional<Theme> theme;
  const auto draw = [&] { return draw_console(theme.emplace(has_color), console, terminal_room()); };
  const auto handle = [&](ftxui::Event event) {
    if (event.is_mouse()) {
      use_mouse(console, event.mouse());
    } else if (event.input() == "\x1b[200~") {
      pasted.emplace();
    } else if (pasted && event.input() == "\x1b[201~") {
      console.paste(*std::exchange(pasted, std::nullopt));
    } else if (pasted) {
      *pasted += event == ftxui::Event::Tab                              ? "  "
                 : event.is_character() || event == ftxui::Event::Return ? event.input()
                                                                         : "";
    } else {
      for (const std::string& key : keys_of(event)) console.press(key);
    }
    return true;
  };
  ftxui::Loop loop(&screen, ftxui::CatchEvent(ftxui::Renderer(draw), handle));
  while (!loop.HasQuitted()) {
    take_signals_back();
    loop.RunOnceBlocking();  // For 15 ms at most.
    if (console.tick(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1)))
      screen.PostEvent(ftxui::Event::Custom);
    if (interrupt_token().stop_requested()) console.quit();
    if (console.has_quit()) screen.Exit();
  }
}

}  // namespace icekeel::console
