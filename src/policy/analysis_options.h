#pragma once

#include <cstdint>
#include <string>

#include "base/properties.h"
#include "policy/compact_options.h"
#include "policy/repair_limits.h"

namespace icekeel::policy {

/// What flags and the policy say about the analysis of one table, and so about its findings and its plan.
struct AnalysisOptions {
  /// A branch, tag, snapshot id or instant; empty for `main`.
  std::string ref;
  /// Checked already, by `check_threshold_overrides`.
  Properties threshold_overrides;
  CompactOptions compact;
  /// A flag or the policy chose `compact`'s strategy and order. Otherwise they follow the table's sort order.
  bool has_strategy = false;
  RepairLimits limits;
  /// The instant to judge ages by. The engine takes 0 for the present.
  std::int64_t now_ms = 0;
};

}  // namespace icekeel::policy
