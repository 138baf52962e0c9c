#pragma once

// Moves a quarantine record through its states: from pending to held, and from held to purged. Every function
// that takes a context needs the lease in it.

#include <span>

#include "maintain/storage/removal/file_removal.h"

namespace icekeel::maintain {

/// Carries out a stored record. Files that wait in place need nothing more. Otherwise it reloads the table,
/// updates `reachable`, and moves or deletes the record's files that are in the table's own folders and
/// unreferenced. A read error stops it before any file is touched. Failures are reported in `removal`, and
/// leave the record pending for the next run.
void remove_unused(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
                   const RepairContext& context, Removal& removal);

/// Restores, from any record, the files that the table now references. Then deletes the other files of
/// `chosen`, except those that have changed while they waited in place.
Removal purge(const table::Table& table, std::span<const table::QuarantineRecord> chosen,
              const RepairContext& context);

/// Finishes the records of killed runs, and purges the records that are due. A table that has no records
/// costs one listing. Failures are reported in the result, not thrown.
Removal process_quarantine(const table::Table& table, const RepairContext& context);

/// Adds the counts and notes to a step's result, and fails the step if anything failed.
void add_removal(const Removal& removal, StepResult& result);
/// Adds to `result` where a record's files are, and when their space is freed.
void describe_record(const table::Table& table, const table::QuarantineRecord& record,
                     const table::Tally& held, StepResult& result);

}  // namespace icekeel::maintain
