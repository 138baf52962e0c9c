#pragma once

#include <cstdint>
#include <map>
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

/// An earlier run's results, keyed by table name.
using Baseline = std::map<std::string, BaselineTable>;

Baseline parse_baseline(std::string_view json);

/// How a table's diagnosis differs from its baseline.
struct Changes {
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
Json to_json(const Changes& changes);

}  // namespace icekeel::diagnosis
