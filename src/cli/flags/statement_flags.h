#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

namespace icekeel::cli {

/// The flags that `delete` and `update` share.
struct StatementFlags {
  std::string table;
  std::string where;
  std::string branch;
  std::string mode;
  bool erases = false;

  void declare(Flags& flags);
};

/// Runs the statement, and prints its result. Without `set` it is a delete.
void run_statement_command(const StatementFlags& flags, std::optional<std::string> set, Session& session);

}  // namespace icekeel::cli
