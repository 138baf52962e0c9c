#pragma once

// Why a rewrite has nothing to do, and what would make it act.

#include <string>

#include "analysis/table_analysis.h"
#include "policy/action.h"

namespace icekeel::plan {

struct IdleReason {
  /// One or two sentences. Empty if the plan already says why.
  std::string message;
  /// The table has work of this kind, and only a setting holds it back.
  bool is_held_back = false;
};

/// For `compact`, `compact-deletes` or `compact-manifests`, when it has been given no step.
IdleReason explain_idle(const analysis::TableAnalysis& analysis, policy::Action action,
                        std::optional<std::int64_t> settled_for_ms);

}  // namespace icekeel::plan
