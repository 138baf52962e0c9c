#pragma once

// Explains why a rewrite has nothing to do.

#include <string>

#include "analysis/table_analysis.h"
#include "policy/action.h"

namespace icekeel::plan {

/// Why an action got no step, and which flag would give it one.
struct IdleReason {
  /// One or two sentences. Empty if the plan already has a note that explains it.
  std::string message;
  /// The table has work of this kind, and only a setting prevents it.
  bool is_held_back = false;
};

/// Explains why `compact`, `compact-deletes` or `compact-manifests` got no step.
IdleReason explain_idle(const analysis::TableAnalysis& analysis, policy::Action action,
                        std::optional<std::int64_t> settled_for_ms);

}  // namespace icekeel::plan
