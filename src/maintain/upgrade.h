#pragma once

// Upgrades a table to a later format version.

#include "maintain/step.h"
#include "table/tally.h"

namespace icekeel::maintain {

/// Whether a table can be upgraded, with the risks and gains.
struct Readiness {
  int format_version = 0;
  /// The number of commits by each engine that the snapshot summaries name.
  std::map<std::string, std::int64_t> engines;
  /// A sentence for each engine that may not read the new version.
  std::vector<std::string> risks;
  std::vector<std::string> gains;
  /// The position delete files of `main`. Version 3 converts them to deletion vectors.
  table::Tally position_deletes;
  /// Why the table cannot be upgraded; empty if it can.
  std::string refusal;
  /// The table's version is lower than the target, or an upgrade stopped before it had converted the deletes.
  bool has_work = false;

  bool can_start() const { return has_work && refusal.empty(); }
};

/// Reads only metadata.
Readiness assess_upgrade(const table::Table& table, int version, Workers& workers);

/// Raises the format version, converts the position deletes of `main` to deletion vectors, and then verifies
/// every row. Each commit leaves a valid table, and a second run resumes from there.
StepResult upgrade_table(const table::Table& table, int version, const RepairContext& context);

}  // namespace icekeel::maintain
