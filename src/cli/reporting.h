#pragma once

// The work of `doctor`, apart from its flags and what it prints.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/session.h"
#include "health/baseline.h"
#include "health/survey.h"

namespace icekeel {

struct CheckupOptions {
  SurveyOptions survey;
  /// What the findings' commands must repeat to reach the same tables.
  Invocation invocation;
  std::optional<Baseline> baseline;
  /// Where to write the HTML report; empty for none.
  std::string html_path;
  /// Rows of each of its lists. The default depends on the number of tables.
  std::optional<std::size_t> html_rows;
};

struct Checkup {
  /// Worst first.
  std::vector<Diagnosis> diagnoses;
  /// Empty without a baseline, and otherwise one for each diagnosis.
  std::vector<Changes> changes;
};

/// Diagnoses the tables, and writes their report if asked. A table that fails is reported to `session`, and
/// shown in the report with its error. A path that cannot be written throws, before any table is read.
Checkup check_up(Session& session, std::span<const TableSource> sources, const CheckupOptions& options);

}  // namespace icekeel
