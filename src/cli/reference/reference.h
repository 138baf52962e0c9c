#pragma once

// The command line as plain values, and the texts that are made from them.

#include <string>
#include <string_view>
#include <vector>

#include "base/json/fwd.h"

namespace icekeel::cli {

/// The names and help text of one flag or positional argument.
struct FlagReference {
  /// Such as "-c" and "--catalog"; or for an argument, its one name.
  std::vector<std::string> names;
  /// Empty if it takes no value.
  std::string value_name;
  std::string help;

  bool is_required = false;
  bool is_repeatable = false;

  bool is_argument() const { return !names.front().starts_with('-'); }
};

/// The help text and flags of one command.
struct CommandReference {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<FlagReference> flags;
};

/// The whole command line interface, from which completions and the man page are made.
struct ProgramReference {
  /// The program itself, with the global flags.
  CommandReference program;
  std::string version;
  std::vector<CommandReference> commands;
};

/// For bash, zsh or fish. Throws a usage error for any other.
std::string completion_script(const ProgramReference& reference, std::string_view shell);

/// For programs that drive icekeel, such as the generator of the Python API.
Json to_json(const CommandReference& command);

/// Returns the man page, in roff.
std::string man_page(const ProgramReference& reference);

}  // namespace icekeel::cli
