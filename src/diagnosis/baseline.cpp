#include "diagnosis/baseline.h"

#include <algorithm>

#include "base/json/access.h"
#include "base/json/json.h"
#include "diagnosis/diagnosis_json.h"

namespace icekeel::diagnosis {
namespace {

constexpr int max_depth = 32;

[[noreturn]] void refuse() {
  throw Error(ErrorKind::usage, "not the output of `icekeel doctor --json`",
              "Save one with: icekeel doctor --json > baseline.json");
}

BaselineTable read_table(const Json& table) {
  BaselineTable read;
  for (const Json& finding : table.at("findings")) {
    const auto severity = parse_severity(finding.at("severity").get<std::string>());
    if (!severity) refuse();
    Severity& highest = read.findings[finding.at("id").get<std::string>()];
    highest = std::max(highest, *severity);
  }
  for (const auto& [name, figure] : table.at("inventory").items()) {
    if (figure.is_number_integer()) read.inventory[name] = figure.get<std::int64_t>();
  }
  return read;
}

}  // namespace

Baseline parse_baseline(std::string_view json) {
  try {
    const Json document = parse_bounded_json(json, max_depth);
    Baseline baseline;
    for (const Json& table : document.at("tables"))
      baseline[table.at("table").get<std::string>()] = read_table(table);
    return baseline;
  } catch (const Json::exception&) {
    refuse();
  }
}

Changes compare_with(const Baseline& baseline, const Diagnosis& diagnosis) {
  const auto found = baseline.find(diagnosis.name.text);
  const BaselineTable before = found != baseline.end() ? found->second : BaselineTable{};
  const BaselineTable after = read_table(to_json(diagnosis, /*top=*/0));
  Changes changes;
  for (const auto& [id, severity] : after.findings) {
    if (!before.findings.contains(id) || before.findings.at(id) < severity)
      changes.new_findings.push_back(id);
  }
  for (const auto& [id, severity] : before.findings) {
    if (!after.findings.contains(id)) changes.resolved_findings.push_back(id);
  }
  for (const auto& [name, figure] : before.inventory) {
    const auto now = after.inventory.find(name);
    if (now != after.inventory.end() && now->second != figure)
      changes.inventory.push_back({name, figure, now->second});
  }
  return changes;
}

Json to_json(const Changes& changes) {
  Json inventory = Json::object();
  for (const auto& [name, before, after] : changes.inventory)
    inventory[name] = {{"before", before}, {"after", after}};
  return {{"new_findings", changes.new_findings},
          {"resolved_findings", changes.resolved_findings},
          {"inventory", std::move(inventory)}};
}

}  // namespace icekeel::diagnosis
