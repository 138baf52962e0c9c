#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"
#include "plan/plan.h"

namespace icekeel::plan {

/// The planned removal of a table's old rows.
struct RowExpiry {
  /// Its `files` are empty if there is nothing to do.
  RowExpiryStep step;
  std::string summary;
  Forecast forecast;
  std::vector<std::string> notes;
  /// By data file: whether the step drops or rewrites it. Empty if the step is going to be refused.
  std::vector<bool> removed;
};

/// The analysis must have `old_rows`, with no problem.
RowExpiry plan_row_expiry(const analysis::TableAnalysis& analysis);

/// Why a run that would take `rows` of `table_rows` is refused; nothing if it is within `max_share`.
std::optional<std::string> share_refusal(std::int64_t rows, std::int64_t table_rows, double max_share);

}  // namespace icekeel::plan
