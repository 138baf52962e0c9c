#pragma once

#include <string>
#include <vector>

namespace icekeel::inline base {

/// The words of this run's command line that any later command needs, to see the same table the same way.
struct Invocation {
  /// `--catalog` and its value, if given.
  std::vector<std::string> catalog;
  /// Such as `--remap`.
  std::vector<std::string> access;
  /// `--threshold`, which only some commands take.
  std::vector<std::string> thresholds;
};

/// An `icekeel` command of these words that reaches the same catalog, quoted for a shell.
std::string command_line(const Invocation& invocation, std::vector<std::string> words);

}  // namespace icekeel::inline base
