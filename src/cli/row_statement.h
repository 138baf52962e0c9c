#pragma once

// What `delete` and `update` share.

#include <optional>
#include <string>

#include "cli/command.h"

namespace icekeel {

struct StatementFlags {
  std::string table;
  std::string where;
  std::string branch;
  std::string mode;
  bool erases = false;

  void declare(Flags& flags);
};

/// Finds the rows, asks, changes them and reports. Without `set` it is a delete.
ExitStatus run_statement(const StatementFlags& flags, std::optional<std::string> set, Session& session);

}  // namespace icekeel
