#pragma once

// The only place that moves or deletes a table's files, including quarantined ones. Callers must have
// established that nothing uses the files.

#include <span>
#include <string>
#include <vector>

#include "maintain/storage/removal/quarantine.h"

namespace icekeel::maintain {

/// The totals, notes and failures of a file removal.
struct Removal {
  table::Tally quarantined;
  table::Tally deleted;
  /// Files that were restored from quarantine, because the table uses them.
  table::Tally restored;
  std::vector<std::string> notes;
  /// One for each file that could not be moved or deleted, or for what stopped the work.
  std::vector<Error> failures;
};

// Both functions confirm the lease before each batch, and stop when cancelled. They report failures in
// `removal`, and do not throw.

/// Deletes the files from where they are held, with their Hadoop checksum files.
void delete_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                  Removal& removal);

/// Moves the files from their original locations into the quarantine.
void move_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                Removal& removal);

}  // namespace icekeel::maintain
