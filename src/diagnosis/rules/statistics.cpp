#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "format/table_properties.h"
#include "plan/planners/analyze.h"
#include "table/replica_mark.h"

namespace icekeel::diagnosis {

void find_missing_statistics(const RuleInput& input, Findings& findings) {
  const std::int64_t lacking = input.diagnosis.manifests.files_without_statistics;
  const std::int64_t all = input.diagnosis.inventory.data.files;
  const Properties& properties = input.analysis.metadata().properties;
  // Avro files never have bounds, and with few files there is nothing to skip.
  const bool writes_avro = table_property::default_file_format.is(properties, "avro");
  const policy::Thresholds& limits = input.analysis.thresholds;
  if (writes_avro || lacking < limits.min_input_files ||
      ratio(lacking, all) < limits.missing_statistics_share)
    return;

  constexpr std::string_view key = table_property::default_metrics_mode.key;
  const std::string mode = lowercase(find_property(properties, key).value_or(""));
  const bool switched_off = mode == "none" || mode == "counts";
  findings.push_back(
      {"missing-statistics",
       switched_off || 2 * lacking < all ? Severity::low : Severity::medium,
       fmt::format("{} of {} have no column bounds, so no filter can skip them.", format_count(lacking),
                   counted(all, "data file")),
       (switched_off ? fmt::format("The table sets {} to {}.", key, mode)
                     : "The files were imported, or their writer records no bounds.") +
           " Files gain bounds when they are rewritten with statistics switched on.",
       {{"files_without_statistics", lacking},
        {"data_files", all},
        {"metrics_mode", mode.empty() ? Json() : Json(mode)}},
       switched_off ? set_property_command(input, key, "truncate(16)") : rewrite_all_command(input)});
}

void find_stale_statistics(const RuleInput& input, Findings& findings) {
  const analysis::TableAnalysis& analysis = input.analysis;
  const auto renewal = plan::plan_statistics(analysis);
  if (!renewal || !analysis.is_head() || table::is_replica(analysis.metadata())) return;
  const table::StatisticsState state = table::statistics_at(analysis.metadata(), *analysis.snapshot());
  std::vector<std::string> arguments = input.invocation.thresholds;
  if (analysis.table.branch != main_branch)
    arguments.insert(arguments.end(), {"--branch", analysis.table.branch});
  arguments.insert(arguments.end(), {"--only", "analyze"});
  const bool is_repairable = can_repair(analysis);
  if (!is_repairable) arguments.insert(arguments.end(), {"--for", "spark"});
  findings.push_back(
      {"stale-statistics",
       Severity::low,
       renewal->columns.empty() ? "The table's partition statistics are for an earlier snapshot."
       : state.are_sketches_current
           ? "The table's counts of distinct values include many rows that have been deleted."
           : "The table's counts of distinct values are for an earlier snapshot.",
       fmt::format(
           "Spark uses only the statistics of the snapshot that it scans, and Trino falls back on older "
           "ones. Without good ones, both may choose a worse join. Renewing them reads at most {}.",
           format_bytes(renewal->bytes_read)),
       {{"columns", renewal->columns},
        {"partition_statistics", renewal->request.has_partitions},
        {"commits_since", state.extensible != nullptr ? Json(state.commits.size()) : Json()},
        {"bytes_read", renewal->bytes_read}},
       table_command(input, is_repairable ? "fix" : "plan", std::move(arguments))});
}

}  // namespace icekeel::diagnosis
