#include <algorithm>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_unsorted_files(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  const std::int64_t files = std::ranges::count(analysis.in_other_order, true);
  if (files == 0 || !analysis.compact.layout_id.empty() || !plan::rewrite_refusal(analysis).empty()) return;
  const std::string order = describe_sort_order(input);
  findings.push_back(
      {"unsorted-files",
       Severity::low,
       fmt::format("In {} of {}, the rows are in another order than the table's.", format_count(files),
                   counted(analysis.stats.data.files, "data file")),
       fmt::format("The table's order is {}, and the files' manifest entries name another. A filter on the "
                   "sort columns can prune few of those files until they are sorted again.",
                   order),
       {{"unsorted_files", files}, {"data_files", analysis.stats.data.files}, {"sort_order", order}},
       sort_command(input)});
}

}  // namespace icekeel::diagnosis
