#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/flags/flags.h"
#include "plan/table_plan.h"

namespace icekeel::cli {

/// The flags by which `plan` and `fix` choose steps.
struct ScopeFlags {
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::optional<std::int64_t> budget_bytes;
  std::optional<std::int64_t> settled_for_ms;
  bool includes_managed = false;

  void declare(Flags& flags);
  plan::Scope scope() const;
};

}  // namespace icekeel::cli
