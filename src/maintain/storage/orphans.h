#pragma once

#include <string>
#include <vector>

#include "maintain/step.h"
#include "table/quarantine/record.h"
#include "table/tally.h"

namespace icekeel::maintain {

/// The result of an orphan scan: the files to remove, and the unused files that are kept.
struct Orphans {
  std::vector<table::RecordedFile> files;
  /// Unused files that are younger than the step's minimum age.
  table::Tally recent;
  /// Unused files that a stopped streaming job may still commit.
  table::Tally pending;
  /// Unused files that no Iceberg writer would have made: their total, and the first thousand.
  table::Tally foreign;
  std::vector<table::RecordedFile> foreign_files;
  /// As in `TableListing`.
  std::string hidden_foreign_name;
  /// Orphans beyond what one run has the memory for.
  std::int64_t left_for_later = 0;

  std::int64_t bytes() const;
};

Json files_json(const std::vector<table::RecordedFile>& files);
/// The JSON keys and the notes that describe the unused files that are kept.
Json kept_files_json(const Orphans& orphans);
std::vector<std::string> kept_files_notes(const Orphans& orphans);

/// Finds what `run_orphans` would remove now. It changes nothing, and throws wherever `run_orphans` would
/// refuse.
Orphans find_orphans(const plan::Step& step, const table::Table& table, const RepairContext& context);

}  // namespace icekeel::maintain
