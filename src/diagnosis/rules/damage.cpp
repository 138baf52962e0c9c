#include <algorithm>
#include <ranges>

#include "base/json/json.h"
#include "diagnosis/rules/rules.h"

namespace icekeel::diagnosis {
namespace {

constexpr std::size_t examples = 10;

void find_duplicates(const RuleInput& input, Findings& findings) {
  const std::vector<std::string>& paths = input.analysis.stats.duplicate_paths;
  if (paths.empty()) return;
  findings.push_back(
      {"duplicate-files",
       Severity::high,
       fmt::format("The snapshot lists {} more than once, such as {}.",
                   counted(std::ssize(paths), "data file"), paths.front()),
       "Queries count those rows twice. A commit was probably retried after it had succeeded. `icekeel check "
       "--repair` keeps one entry of each, and every later commit; until then, no rewrite is planned.",
       {{"files", paths.size()}, {"paths", std::vector(std::from_range, paths | std::views::take(examples))}},
       can_repair(input.analysis) ? table_command(input, "check", {"--repair"})
                                  : inspect_command(input, "entries")});
}

void find_unreadable_history(const RuleInput& input, Findings& findings) {
  const std::vector<Error>& errors = input.analysis.stats.history.unreadable;
  if (errors.empty()) return;
  Json files = Json::array();
  for (const Error& error : errors | std::views::take(examples))
    files.push_back({{"file", error.file()}, {"message", error.what()}});
  findings.push_back({"unreadable-history",
                      Severity::medium,
                      fmt::format("{} of other snapshots cannot be read. The first: {}",
                                  counted(std::ssize(errors), "file"), errors.front().what()),
                      "Time travel to those snapshots fails, the storage that they hold is unknown, and an "
                      "engine's expiry may "
                      "stop at them. Restore the files, or expire those snapshots.",
                      {{"unreadable_files", errors.size()}, {"files", std::move(files)}},
                      table_command(input, "check", {})});
}

void find_wrong_totals(const RuleInput& input, Findings& findings) {
  const analysis::ManifestStats& stats = input.analysis.stats;
  const Snapshot* snapshot = input.analysis.snapshot();
  if (snapshot == nullptr) return;
  std::vector<std::pair<std::string_view, std::int64_t>> totals = {
      {"total-data-files", stats.data.files}, {"total-delete-files", stats.deletes.files()}};
  if (stats.data_files_without_row_count == 0) totals.emplace_back("total-records", stats.data.records);

  Json evidence = Json::object();
  std::string summary;
  for (const auto& [key, count] : totals) {
    const auto claim = find_property(snapshot->summary, key);
    if (!claim || snapshot->summary_count(key) == count) continue;
    evidence[key] = {{"summary", *claim}, {"counted", count}};
    if (summary.empty())
      summary = fmt::format("The snapshot's summary gives {} as {}, but its manifests hold {}.", key, *claim,
                            count);
  }
  if (const auto miscounted =
          std::ranges::count(stats.manifests, true, &analysis::ManifestFileStats::miscounted);
      miscounted > 0) {
    evidence["miscounted_manifests"] = miscounted;
    if (summary.empty())
      summary = fmt::format("The manifest list has the wrong number of files for {}.",
                            counted(miscounted, "manifest"));
  }
  if (summary.empty()) return;
  if (stats.duplicate_paths.empty() && !input.analysis.damage.empty()) {
    findings.push_back({"summary-mismatch", Severity::high, summary,
                        fmt::format("Rows may be missing: {}. Restore the file or roll back; until then, "
                                    "nothing is rewritten or expired.",
                                    input.analysis.damage),
                        std::move(evidence), inspect_command(input, "manifests")});
    return;
  }
  findings.push_back(
      {"summary-mismatch", Severity::low, summary,
       "The figures here come from the manifests. An engine that plans or counts from the summary gets wrong "
       "numbers, and later snapshots inherit the error. Check the writer's version.",
       std::move(evidence), inspect_command(input, "snapshots")});
}

void find_bad_properties(const RuleInput& input, Findings& findings) {
  const std::vector<policy::BadProperty>& bad = input.analysis.bad_properties;
  if (bad.empty()) return;
  Json evidence = Json::object();
  for (const policy::BadProperty& property : bad) evidence[property.key] = property.value;
  findings.push_back(
      {"invalid-property", Severity::medium,
       fmt::format("The table property {} is '{}', which is not {}.", bad.front().key, bad.front().value,
                   bad.front().expected),
       "Set a valid value. Do not just remove a retention property: its default may keep less history.",
       std::move(evidence), inspect_command(input, "properties")});
}

}  // namespace

void find_damage(const RuleInput& input, Findings& findings) {
  find_duplicates(input, findings);
  find_unreadable_history(input, findings);
  find_wrong_totals(input, findings);
  find_bad_properties(input, findings);
}

}  // namespace icekeel::diagnosis
