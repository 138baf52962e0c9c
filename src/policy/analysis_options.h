#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
  /// It was the policy. A table's own layout then comes first, since one rule may match many tables.
  bool has_policy_strategy = false;
  RepairLimits limits;
  /// Where the table's queries are logged, as `layout --queries` takes it.
  std::vector<std::string> query_sources;
  /// Read those logs if the table has a layout, to see whether its workload has drifted.
  bool watches_queries = false;
  /// The time that ages are measured from. The engine replaces 0 with the current time.
  std::int64_t now_ms = 0;
};

}  // namespace icekeel::policy
