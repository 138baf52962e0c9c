#pragma once

// The one place where a table's files leave their place, and where quarantined ones are deleted. Its callers
// have shown that nothing uses them.

#include <span>
#include <string>
#include <vector>

#include "maintain/storage/removal/quarantine.h"

namespace icekeel::maintain {

struct Removal {
  table::Tally quarantined;
  table::Tally deleted;
  /// Out of quarantine, because the table uses them.
  table::Tally restored;
  std::vector<std::string> notes;
  /// One for each file that could not be moved or deleted, or for what stopped the work.
  std::vector<Error> failures;
};

// Both confirm the lease before each batch, and stop for a signal. They report failures, and throw none.

/// Deletes the files where they are held, with their checksums.
void delete_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                  Removal& removal);

/// Moves the files from their original locations to where they are to be held.
void move_files(const table::Table& table, std::vector<table::HeldFile> files, const RepairContext& context,
                Removal& removal);

}  // namespace icekeel::maintain
