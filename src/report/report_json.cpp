#include "report/report_json.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/json/json.h"
#include "diagnosis/diagnosis_json.h"
#include "diagnosis/totals.h"
#include "io/location.h"
#include "plan/plan_json.h"

namespace icekeel::report {
namespace {

/// The tables share one row budget, which keeps the page small enough to send and quick to open.
std::size_t rows_per_list(const Report& report) {
  constexpr std::size_t allowance = 25'000;
  constexpr std::size_t least = 50;
  constexpr std::size_t most = 2000;
  return report.rows.value_or(std::clamp(allowance / report.diagnoses.size(), least, most));
}

Json size_limits_json(const policy::Thresholds& thresholds) {
  return {{"small", thresholds.too_small_bytes()},
          {"min", thresholds.min_file_bytes()},
          {"target", thresholds.target_file_bytes},
          {"max", thresholds.max_file_bytes()}};
}

std::string_view health_of(const diagnosis::Diagnosis& diagnosis) {
  const auto severity = diagnosis::worst_severity(diagnosis);
  return severity ? to_string(*severity) : "healthy";
}

/// Statements are never truncated, since half of a script would do something different.
Json table_plan_json(const plan::Plan& plan, std::int64_t now_ms) {
  constexpr std::array engines = {"spark", "athena", "trino"};
  plan::Plan outline = plan;
  for (plan::Step& step : outline.steps) step.partitions.clear();  // The diagnosis lists them.
  Json json = to_json(outline);
  json.erase("plan_id");
  json["planned_at"] = instant_json(now_ms);
  Json& steps = json["steps"];
  for (const char* engine : engines) {
    std::vector<plan::StepSql> sql =
        plan::to_sql(plan, {.dialect = *plan::parse_dialect(engine), .now_ms = now_ms});
    for (std::size_t i = 0; i < sql.size(); ++i) {
      steps[i]["sql"][engine]["statements"] = std::move(sql[i].statements);
      steps[i]["sql"][engine]["caveats"] = std::move(sql[i].caveats);
    }
  }
  return json;
}

}  // namespace

Json row_json(const diagnosis::Diagnosis& diagnosis, const diagnosis::Changes* changes) {
  const Json brief = to_json(diagnosis, /*top=*/0);
  Json row = Json::object();
  for (const char* key : {"catalog", "table", "inventory", "file_sizes"}) row[key] = brief.at(key);
  row["health"] = health_of(diagnosis);
  row["delete_files"] = diagnosis.inventory.deletes.files();
  row["reclaimable_bytes"] = brief.at("storage").at("reclaimable_bytes");
  row["size_limits"] = size_limits_json(diagnosis.thresholds);
  row["findings"] = Json::array();
  for (const diagnosis::Finding& finding : diagnosis.findings)
    row["findings"].push_back({{"id", finding.id}, {"severity", to_string(finding.severity)}});
  row["changes"] = changes == nullptr ? Json() : to_json(*changes);
  return row;
}

Json overview_json(const Report& report) {
  diagnosis::Totals totals;
  Json rows = Json::array();
  for (std::size_t i = 0; i < report.diagnoses.size(); ++i) {
    totals.add(report.diagnoses[i]);
    rows.push_back(
        row_json(report.diagnoses[i], report.baseline == nullptr ? nullptr : &report.baseline->changes[i]));
  }
  Json errors = Json::array();
  for (const auto& [name, error] : report.failures)
    errors.push_back({{"table", name.text}, {"message", error.what()}, {"next_step", error.next_step()}});
  return {{"generated_at", instant_json(report.now_ms)},
          {"ref", report.ref},
          {"baseline", report.baseline == nullptr ? Json() : to_json(*report.baseline)},
          {"totals", to_json(totals)},
          {"tables", std::move(rows)},
          {"errors", std::move(errors)}};
}

Json table_json(const Report& report, std::size_t position) {
  const diagnosis::Diagnosis& diagnosis = report.diagnoses[position];
  Json json = to_json(diagnosis, rows_per_list(report));
  json["deletes"]["worst_partition_count"] = diagnosis.deletes.worst_partitions.size();
  json["storage"]["pin_count"] = diagnosis.storage.pins.size();
  json["playbook"] = table_plan_json(report.plans[position], report.now_ms);
  // A table without a catalog is named by its path, which may be relative.
  const bool is_path = !diagnosis.name.catalog && io::local_path(diagnosis.name.text) == diagnosis.name.text;
  std::vector<std::string> words = {
      "fix", is_path ? std::filesystem::absolute(diagnosis.name.text).lexically_normal().string()
                     : diagnosis.name.text};
  words.append_range(report.invocation.thresholds);
  json["playbook"]["fix_command"] =
      report.ref.empty() ? Json(command_line(report.invocation, std::move(words))) : Json();
  return json;
}

}  // namespace icekeel::report
