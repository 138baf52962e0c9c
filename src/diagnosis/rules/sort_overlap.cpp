#include <algorithm>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_sort_overlap(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  const std::int64_t overlapping = std::ranges::count(analysis.overlapping, true);
  // A layout tolerates some overlap, and has a finding of its own.
  if (!analysis.compact.layout_id.empty() ||
      overlapping < std::max<std::int64_t>(analysis.thresholds.min_input_files, 2) ||
      !plan::rewrite_refusal(analysis).empty())
    return;

  const std::string order = describe_sort_order(input);
  findings.push_back(
      {"sort-overlap",
       Severity::low,
       fmt::format("{} of {} overlap another on the table's sort order.", format_count(overlapping),
                   counted(analysis.stats.data.files, "data file")),
       fmt::format("The order is {}. A filter on its first field must open every file whose range holds the "
                   "value, and "
                   "a sorted compaction would leave one.",
                   order),
       {{"overlapping_files", overlapping}, {"data_files", analysis.stats.data.files}, {"sort_order", order}},
       sort_command(input)});
}

}  // namespace icekeel::diagnosis
