#include <algorithm>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {

void find_unsorted_files(const RuleInput& subject, Findings& findings) {
  const analysis::TableAnalysis& analysis = subject.analysis;
  const std::int64_t files = std::ranges::count(analysis.in_other_order, true);
  if (files == 0 || !plan::rewrite_refusal(analysis).empty()) return;
  const std::string order = describe_sort_order(subject);
  findings.push_back(
      {"unsorted-files",
       Severity::low,
       fmt::format("In {} of {}, the rows are in another order than the table's.", format_count(files),
                   counted(analysis.stats.data.files, "data file")),
       fmt::format("The order is {}, and their entries name another. A filter on it can skip little of those "
                   "files until they are sorted again.",
                   order),
       {{"unsorted_files", files}, {"data_files", analysis.stats.data.files}, {"sort_order", order}},
       sort_command(subject)});
}

}  // namespace icekeel::diagnosis
