#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/rules/rules.h"
#include "format/table_properties.h"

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

}  // namespace icekeel::diagnosis
