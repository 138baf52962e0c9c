#include "console/screen/clipboard.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <iostream>

#include "io/base64.h"

namespace icekeel::console {
namespace {

struct CopyProgram {
  /// It is tried only if this variable is set.
  const char* variable;
  const char* channel;
  std::vector<const char*> arguments;
};

/// Whether the program took `text` on its standard input, and ended well.
bool pipe_to(std::vector<const char*> arguments, const std::string& text) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
  // Written first, so that a program that has gone raises no SIGPIPE. A name is far smaller than a pipe.
  const bool is_written = ::write(ends[1], text.data(), text.size()) == std::ssize(text);
  ::close(ends[1]);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  arguments.push_back(nullptr);
  pid_t child = 0;
  const bool has_started =
      is_written && ::posix_spawnp(&child, arguments.front(), &actions, nullptr,
                                   const_cast<char* const*>(arguments.data()), environ) == 0;
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[0]);
  int status = 0;
  return has_started && ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

Clipboard system_clipboard(const Properties& environment) {
  const auto copy = [environment](const std::string& text) -> std::optional<std::string> {
    const std::array<CopyProgram, 5> programs = {
        {{"WAYLAND_DISPLAY", "wl-copy", {"wl-copy"}},
         {"DISPLAY", "xclip", {"xclip", "-selection", "clipboard"}},
         {"DISPLAY", "xsel", {"xsel", "--clipboard", "--input"}},
         {"WSL_DISTRO_NAME", "clip.exe", {"clip.exe"}},
         {"TMUX", "tmux, to its buffer", {"tmux", "load-buffer", "-w", "-"}}}};
    for (const CopyProgram& program : programs) {
      if (!find_property(environment, program.variable).value_or("").empty() &&
          pipe_to(program.arguments, text))
        return program.channel;
    }
    return std::nullopt;
  };
  return {copy, [](const std::string& text) {
            std::cout << "\x1b]52;c;" << io::to_base64(text) << '\a' << std::flush;
          }};
}

}  // namespace icekeel::console
