#pragma once

#include <map>
#include <string>

#include "engine/engine.h"

namespace icekeel::server {

/// Counts the bytes that servers with one state folder have rewritten. A finished receipt is read once.
class BudgetUsage {
 public:
  std::int64_t bytes_since(const engine::StateFolder& state, std::int64_t since_ms);

 private:
  /// The bytes that one receipt counts against the budget.
  struct Spent {
    std::int64_t started_ms = 0;
    std::int64_t bytes = 0;
    bool is_final = false;
  };

  /// Keyed by the receipt's id.
  std::map<std::string, Spent> receipts_;
};

}  // namespace icekeel::server
