#include <algorithm>
#include <cmath>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"
#include "format/table_properties.h"

namespace icekeel::diagnosis {
namespace {

void find_disturbed_layout(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  const std::int64_t files = input.compaction.total.demanded_inputs;
  if (files == 0) return;
  const std::string layout = describe(*analysis.layout, analysis.metadata().current_schema());
  const double depth = input.diagnosis.clustering ? input.diagnosis.clustering->mean_depth : 1;
  findings.push_back({"layout-disturbed",
                      depth >= 4 ? Severity::medium : Severity::low,
                      fmt::format("{} of {} are not in their place in the table's layout.",
                                  format_count(files), counted(analysis.stats.data.files, "data file")),
                      fmt::format("The layout is {}. Queries open about {:.1f} files where one would do. "
                                  "Compaction puts those files in "
                                  "place, and reads {}.",
                                  layout, depth, format_bytes(input.compaction.bytes_read)),
                      {{"layout", layout},
                       {"files_out_of_place", files},
                       {"clustering_depth", depth},
                       {"bytes_read", input.compaction.bytes_read}},
                      plan_command(input, "compact")});
}

void find_workload_drift(const RuleInput& input, Findings& findings) {
  constexpr double min_drift = 0.3;
  const analysis::TableAnalysis& analysis = input.analysis;
  if (!analysis.filter_shares) return;
  const auto shares_of = [&](const Column& column) {
    const auto share_in = [&](const std::map<int, double>& shares) {
      return shares.contains(column.field->id) ? shares.at(column.field->id) : 0;
    };
    return std::pair(share_in(*analysis.filter_shares), share_in(analysis.layout->filter_shares));
  };
  // Where one column has taken another's place, the new one is the news.
  const auto drift_of = [&](const Column& column) {
    const auto [now, then] = shares_of(column);
    return std::pair(now - then >= min_drift, std::abs(now - then));
  };
  const std::vector<Column> columns = all_columns(analysis.metadata().current_schema());
  const auto column = std::ranges::max_element(columns, {}, drift_of);
  if (column == columns.end() || drift_of(*column).second < min_drift) return;
  const auto [now, then] = shares_of(*column);
  findings.push_back(
      {"workload-drift",
       Severity::low,
       fmt::format("{} of the logged queries filter on {}. When the layout was chosen, {} did.",
                   format_percent(now), column->name(), format_percent(then)),
       "Another layout may now read less. The layout stays as it is until somebody runs this command with "
       "--apply.",
       {{"column", column->name()}, {"share_of_queries", now}, {"share_when_chosen", then}},
       table_command(input, "layout", input.invocation.thresholds)});
}

}  // namespace

void find_layout_problems(const RuleInput& input, Findings& findings) {
  if (const std::string& problem = input.analysis.layout_problem; !problem.empty()) {
    findings.push_back({"unreadable-layout",
                        Severity::medium,
                        fmt::format("The table's layout cannot be read: {}.", problem),
                        "Nothing is compacted, since that would undo the layout. If a later release wrote "
                        "it, use that release. "
                        "Otherwise remove it, and choose a layout again.",
                        {{"problem", problem}},
                        table_command(input, "alter", {"--unset-property", table_property::layout.key})});
  }
  if (!input.analysis.layout) return;
  find_disturbed_layout(input, findings);
  find_workload_drift(input, findings);
}

}  // namespace icekeel::diagnosis
