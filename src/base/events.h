#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace icekeel::inline base {

/// How lower layers speak to the user without knowing of a terminal. Each may be called from any thread.
struct Events {
  /// Something that the user should know, though the work goes on.
  std::function<void(std::string_view message)> warn = [](std::string_view) {};
  /// Detail for `--verbose`.
  std::function<void(std::string_view message)> trace = [](std::string_view) {};
  std::function<void(std::string_view task, std::size_t done, std::size_t total)> progress =
      [](std::string_view, std::size_t, std::size_t) {};
};

}  // namespace icekeel::inline base
