// What runs did, added up from their receipts, and what that is worth.
#pragma once

#include <cstdint>

#include "base/json/json.h"
#include "plan/costs.h"

namespace icekeel::engine {

/// The sums of some steps.
struct StepTotals {
  std::int64_t steps_done = 0;
  std::int64_t steps_failed = 0;
  std::int64_t bytes_read = 0;
  /// How many fewer data files, delete files and manifests compaction left for a scan to open.
  std::int64_t files_removed = 0;
  std::int64_t objects_deleted = 0;
  std::int64_t bytes_freed = 0;
  std::int64_t bytes_quarantined = 0;
  std::int64_t bytes_left_quarantine = 0;

  StepTotals& operator+=(const StepTotals& more);
};

/// The totals of one step of a stored receipt.
StepTotals totals_of_step(const Json& step);

Json to_json(const StepTotals& totals);
StepTotals parse_step_totals(const Json& json);

/// The totals of a period.
struct PeriodTotals {
  StepTotals steps;
  /// What is in quarantine now, from any period.
  std::int64_t bytes_waiting = 0;
  /// The receipts of a day at the period's edge have been pruned, so all of that day counts.
  bool has_whole_days = false;
};

/// The totals, the requests and dollars that they save each month, and the assumptions behind those.
Json savings_json(const PeriodTotals& totals, const plan::Prices& prices, std::int64_t scans_per_day = 1);

}  // namespace icekeel::engine
