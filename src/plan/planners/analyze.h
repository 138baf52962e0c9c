#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/table_analysis.h"
#include "table/statistics.h"

namespace icekeel::plan {

/// The planned computation of a table's statistics.
struct StatisticsRenewal {
  table::StatisticsRequest request;
  std::vector<std::string> columns;
  std::string summary;
  /// At most this much, since only the sketched columns are read.
  std::int64_t bytes_read = 0;
};

/// Unless the analysis names columns, only the statistics that the table already has are renewed. Nothing if
/// those are current. Throws a usage error for a column that cannot be sketched.
std::optional<StatisticsRenewal> plan_statistics(const analysis::TableAnalysis& analysis);

}  // namespace icekeel::plan
