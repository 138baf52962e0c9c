#include "diagnosis/baseline.h"

#include <algorithm>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/text.h"
#include "diagnosis/diagnosis_json.h"
#include "diagnosis/totals.h"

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

/// Compares greater for a table that is worse off.
std::vector<Severity> burden(const BaselineTable& table) {
  std::vector severities(std::from_range, table.findings | std::views::values);
  std::ranges::sort(severities, std::greater{});
  return severities;
}

std::string describe_totals(std::span<const BaselineTable* const> before,
                            std::span<const Diagnosis> diagnoses) {
  Totals now;
  for (const Diagnosis& diagnosis : diagnoses) now.add(diagnosis);
  const auto sum = [&](const char* key) {
    std::int64_t total = 0;
    for (const BaselineTable* table : before)
      total += table->inventory.contains(key)
                   ? std::clamp<std::int64_t>(table->inventory.at(key), 0, std::int64_t{1} << 50)
                   : 0;
    return total;
  };
  std::vector<std::string> sentences;
  const auto add = [&](const char* what, std::int64_t from, std::int64_t to,
                       std::string (*format)(std::int64_t)) {
    if (format(from) != format(to))
      sentences.push_back(
          fmt::format("{} {} from {} to {}.", what, to > from ? "rose" : "fell", format(from), format(to)));
  };
  add("Tables with findings",
      std::ranges::count_if(before, [](const BaselineTable* table) { return !table->findings.empty(); }),
      std::ranges::count_if(diagnoses,
                            [](const Diagnosis& diagnosis) { return !diagnosis.findings.empty(); }),
      format_count);
  add("Data files", sum("data_files"), now.data.files, format_count);
  add("Small files", sum("small_files"), now.small_files, format_count);
  add("Snapshots", sum("snapshots"), now.snapshots, format_count);
  add("Data", sum("data_bytes"), now.data.bytes, format_bytes);
  return sentences.empty() ? "The totals are as they were." : join(sentences, " ");
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names = {"worse", "better", "new", "same"};
  return names.at(std::to_underlying(verdict));
}

Baseline parse_baseline(std::string_view json) {
  try {
    const Json document = parse_bounded_json(json, max_depth);
    Baseline baseline;
    for (const Json& table : document.at("tables"))
      baseline.tables[table.at("table").get<std::string>()] = read_table(table);
    for (const Json& error : document.value("errors", Json::array())) {
      if (error.at("table").is_string()) baseline.unreadable.insert(error.at("table").get<std::string>());
    }
    return baseline;
  } catch (const Json::exception&) {
    refuse();
  }
}

Changes compare_with(const Baseline& baseline, const Diagnosis& diagnosis) {
  const auto found = baseline.tables.find(diagnosis.name.text);
  const bool is_known = found != baseline.tables.end();
  const BaselineTable before = is_known ? found->second : BaselineTable{};
  const BaselineTable after = read_table(to_json(diagnosis, /*top=*/0));
  Changes changes;
  if (!is_known)
    changes.verdict = baseline.unreadable.contains(diagnosis.name.text) ? Verdict::better : Verdict::added;
  if (is_known && burden(after) != burden(before))
    changes.verdict = burden(after) > burden(before) ? Verdict::worse : Verdict::better;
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

BaselineComparison compare_with(const Baseline& baseline, std::span<const Diagnosis> diagnoses,
                                std::span<const table::TableFailure> failures,
                                const std::function<bool(const std::string&)>& is_selected) {
  BaselineComparison comparison;
  std::map<std::string_view, std::vector<std::string>> names;
  std::set<std::string_view> seen;
  for (const Diagnosis& diagnosis : diagnoses) {
    const Changes& changes = comparison.changes.emplace_back(compare_with(baseline, diagnosis));
    names[to_string(changes.verdict)].push_back(diagnosis.name.text);
    seen.insert(diagnosis.name.text);
  }
  for (const auto& [name, error] : failures) {
    seen.insert(name.text);
    if (!baseline.unreadable.contains(name.text)) names["unreadable"].push_back(name.text);
  }
  std::vector<const BaselineTable*> before;
  for (const auto& [name, table] : baseline.tables) {
    if (!seen.contains(name) && !is_selected(name)) continue;
    if (!seen.contains(name)) names["gone"].push_back(name);
    before.push_back(&table);
  }
  for (const char* group : {"worse", "unreadable", "gone", "new", "better", "same"})
    comparison.groups.emplace_back(group, std::move(names[group]));
  comparison.summary = describe_totals(before, diagnoses);
  return comparison;
}

Json to_json(const BaselineComparison& comparison) {
  Json json = {{"summary", comparison.summary}};
  for (const auto& [group, names] : comparison.groups) json[group] = names;
  return json;
}

Json to_json(const Changes& changes) {
  Json inventory = Json::object();
  for (const auto& [name, before, after] : changes.inventory)
    inventory[name] = {{"before", before}, {"after", after}};
  return {{"verdict", to_string(changes.verdict)},
          {"new_findings", changes.new_findings},
          {"resolved_findings", changes.resolved_findings},
          {"inventory", std::move(inventory)}};
}

}  // namespace icekeel::diagnosis
