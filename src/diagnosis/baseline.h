#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diagnosis/diagnosis.h"

namespace icekeel::diagnosis {

/// One table's results in the saved output of an earlier `doctor --json`.
struct BaselineTable {
  /// The highest severity of each finding id.
  std::map<std::string, Severity> findings;
  std::map<std::string, std::int64_t> inventory;
};

/// An earlier run's results, by table name.
struct Baseline {
  std::map<std::string, BaselineTable> tables;
  std::set<std::string> unreadable;
};

Baseline parse_baseline(std::string_view json);

/// How a table has fared. Its worst finding decides, then how many it has of that severity, and so on down.
enum class Verdict : std::uint8_t { worse, better, added, same };

/// "worse", "better", "new" or "same".
std::string_view to_string(Verdict verdict);

/// How a table's diagnosis differs from its baseline.
struct Changes {
  Verdict verdict = Verdict::same;
  /// Findings that the baseline lacks, or has at a lower severity.
  std::vector<std::string> new_findings;
  std::vector<std::string> resolved_findings;
  /// An inventory count, in the baseline and now.
  struct Figure {
    std::string name;
    std::int64_t before = 0;
    std::int64_t after = 0;
  };
  std::vector<Figure> inventory;
};

/// For a table that the baseline lacks, every finding is new.
Changes compare_with(const Baseline& baseline, const Diagnosis& diagnosis);
/// How a set of tables differs from its baseline.
struct BaselineComparison {
  /// One for each diagnosis.
  std::vector<Changes> changes;
  /// The names of the tables of each verdict, then of those that are "gone" or newly "unreadable".
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  /// The change of the totals, in sentences.
  std::string summary;
};

/// `is_selected` says whether a table of the baseline was looked for this time, and so could be gone.
BaselineComparison compare_with(const Baseline& baseline, std::span<const Diagnosis> diagnoses,
                                std::span<const table::TableFailure> failures,
                                const std::function<bool(const std::string&)>& is_selected);

Json to_json(const Changes& changes);
/// The groups and the summary.
Json to_json(const BaselineComparison& comparison);

}  // namespace icekeel::diagnosis
