#pragma once

// Checks that a table's files match its metadata. It changes nothing, and uses no cache.

#include <optional>
#include <string>
#include <vector>

#include "base/json/fwd.h"
#include "rows/scan.h"
#include "verify/check/problem.h"

namespace icekeel::verify {

/// The summary key of a snapshot that `check --repair` made.
constexpr std::string_view repair_summary_key = "icekeel.repaired-snapshot-id";

/// The result of `check` for one table.
struct CheckReport {
  table::TableName name;
  bool is_deep = false;
  bool loads = true;
  /// The version that was checked. If the table does not load, this is its newest readable version, if any.
  std::optional<table::Table> table;
  /// Sorted by scope.
  std::vector<Problem> problems;
  std::vector<std::string> notes;

  std::int64_t manifests = 0;
  /// The number of data files in the current snapshot.
  std::int64_t data_files = 0;
  /// The newest of the current snapshot and its ancestors with no problem that harms reads.
  std::optional<std::int64_t> last_intact_snapshot_id;
  /// The stored rows of the current snapshot that are lost or suspect. Absent if unknown.
  std::optional<std::int64_t> rows_at_stake = 0;
  /// The delete records in the current snapshot's damaged delete files. An equality delete may match any
  /// number of rows.
  std::optional<std::int64_t> deletes_at_stake = 0;
  /// Damaged or missing files of which the quarantine has a copy.
  std::int64_t files_in_quarantine = 0;

  bool passes() const { return problems.empty() || problems.front().scope == ProblemScope::past; }
};

/// With `is_deep`, reads every row too. Throws only if the check cannot be completed, as when the store
/// fails.
CheckReport check_table(const table::Table& table, bool is_deep, const Resources& resources);

/// The same, for a table that may no longer load.
CheckReport check_source(const table::TableSource& source, const catalog::Access& access, bool is_deep,
                         const Resources& resources);

Json to_json(const CheckReport& report);

}  // namespace icekeel::verify
