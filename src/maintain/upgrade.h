#pragma once

// Moving a table to a later format version.

#include "maintain/step.h"
#include "table/tally.h"

namespace icekeel::maintain {

struct Readiness {
  int format_version = 0;
  /// The engines that the summaries of its snapshots name, with their numbers of commits.
  std::map<std::string, std::int64_t> engines;
  /// Each a sentence about an engine that may not read the new version.
  std::vector<std::string> risks;
  std::vector<std::string> gains;
  /// Of main. Version 3 turns them into vectors.
  table::Tally position_deletes;
  /// Why it cannot be upgraded; empty if it can.
  std::string refusal;
  /// Its version is lower, or an upgrade was stopped before it had converted the deletes.
  bool has_work = false;

  bool can_start() const { return has_work && refusal.empty(); }
};

/// Reads only metadata.
Readiness assess_upgrade(const table::Table& table, int version, Workers& workers);

/// Raises the version; then turns main's position deletes into vectors; then reads every row again, and
/// compares. Each commit leaves a valid table, and running it again goes on from there.
StepResult upgrade_table(const table::Table& table, int version, const RepairContext& context);

}  // namespace icekeel::maintain
