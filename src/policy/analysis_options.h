#pragma once

#include <cstdint>
#include <string>

#include "base/properties.h"
#include "policy/compact_options.h"
#include "policy/repair_limits.h"

namespace icekeel::policy {

/// The settings from flags and the policy that shape one table's analysis, findings and plan.
struct AnalysisOptions {
  /// The branch, tag, snapshot id or timestamp to analyze; empty for `main`.
  std::string ref;
  /// The branch to analyze and repair, unless there is a `ref`; empty for `main`.
  std::string branch;
  /// The caller has already validated these with `check_threshold_overrides`.
  Properties threshold_overrides;
  CompactOptions compact;
  /// A flag or the policy chose `compact`'s strategy and order. Otherwise they follow the table's sort order.
  bool has_strategy = false;
  RepairLimits limits;
  /// The time that ages are measured from. The engine replaces 0 with the current time.
  std::int64_t now_ms = 0;
};

}  // namespace icekeel::policy
