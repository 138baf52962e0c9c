#pragma once

// The command line as plain values, and the texts that are made from them.

#include <string>
#include <string_view>
#include <vector>

namespace icekeel::cli {

struct FlagReference {
  /// Such as "-c" and "--catalog"; or for an argument, its one name.
  std::vector<std::string> names;
  /// Empty if it takes no value.
  std::string value_name;
  std::string help;

  bool is_argument() const { return !names.front().starts_with('-'); }
};

struct CommandReference {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<FlagReference> flags;
};

struct ProgramReference {
  /// With the flags that every command takes.
  CommandReference program;
  std::string version;
  std::vector<CommandReference> commands;
};

/// For bash, zsh or fish. Throws a usage error for any other.
std::string completion_script(const ProgramReference& reference, std::string_view shell);

/// In roff.
std::string man_page(const ProgramReference& reference);

}  // namespace icekeel::cli
