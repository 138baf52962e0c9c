#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace icekeel::inline base {

/// Callbacks through which lower layers report to the user without depending on a terminal. Each may be
/// called from any thread.
struct Events {
  /// Reports a problem that does not stop the work.
  std::function<void(std::string_view message)> warn = [](std::string_view) {};
  /// Reports detail for `--verbose`.
  std::function<void(std::string_view message)> trace = [](std::string_view) {};
  std::function<void(std::string_view task, std::size_t done, std::size_t total)> progress =
      [](std::string_view, std::size_t, std::size_t) {};
};

}  // namespace icekeel::inline base
