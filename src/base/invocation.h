#pragma once

#include <string>
#include <vector>

namespace icekeel::inline base {

/// The arguments of this run that a suggested command must repeat to see the same table in the same way.
struct Invocation {
  /// `--catalog` and its value, if given.
  std::vector<std::string> catalog;
  /// Storage access flags, such as `--remap`.
  std::vector<std::string> access;
  /// `--threshold`, which only some commands take.
  std::vector<std::string> thresholds;
};

/// Builds an `icekeel` command from `words` that reaches the same catalog, quoted for a shell.
std::string command_line(const Invocation& invocation, std::vector<std::string> words);

}  // namespace icekeel::inline base
