#include <algorithm>

#include "health/rules/rules.h"

namespace icekeel {

void find_sort_overlap(const Case& subject, Findings& findings) {
  const Survey& survey = subject.survey;
  const std::int64_t overlapping = std::ranges::count(survey.overlapping, true);
  if (overlapping < std::max<std::int64_t>(survey.thresholds.min_input_files, 2) ||
      !rewrite_refusal(survey).empty())
    return;

  const TableMetadata& metadata = survey.metadata();
  const std::string order =
      describe(*metadata.find_sort_order(metadata.default_sort_order_id), metadata.current_schema());
  findings.push_back(
      {"sort-overlap",
       Severity::low,
       fmt::format("{} of {} overlap another on the table's sort order.", format_count(overlapping),
                   counted(survey.census.data.files, "data file")),
       fmt::format("The order is {}. A filter on its first field must open every file whose range holds the "
                   "value, and "
                   "a sorted compaction would leave one.",
                   order),
       {{"overlapping_files", overlapping}, {"data_files", survey.census.data.files}, {"sort_order", order}},
       sort_command(subject)});
}

}  // namespace icekeel
