#pragma once

// Carries a quarantine record through its life: from pending to held, and from held to purged. Every function
// that takes a context needs its lease.

#include <span>

#include "maintain/storage/removal/file_removal.h"

namespace icekeel::maintain {

/// Carries out a record that has been stored. Files that wait in place need nothing more. Otherwise it loads
/// the table afresh, brings `reachable` up to it, and moves or deletes the record's files that are the
/// table's own and that it does not use. A read error stops it before the first. Failures are reported in
/// `removal`, and leave the record pending for the next run.
void remove_unused(const table::Table& table, table::QuarantineRecord& record, ReachableFiles& reachable,
                   const RepairContext& context, Removal& removal);

/// Restores what the table has come to use, from any record, and then deletes all else that `chosen` hold,
/// but for files that have changed while they waited in place.
Removal purge(const table::Table& table, std::span<const table::QuarantineRecord> chosen,
              const RepairContext& context);

/// Finishes the records of runs that were killed, and purges those whose time is up. A table that has no
/// records costs one listing. It reports failures, and throws none.
Removal process_quarantine(const table::Table& table, const RepairContext& context);

/// Adds the counts and notes to a step's result, and fails the step if anything failed.
void add_removal(const Removal& removal, StepResult& result);
/// Says where a record's files are, and when their space comes free.
void describe_record(const table::Table& table, const table::QuarantineRecord& record,
                     const table::Tally& held, StepResult& result);

}  // namespace icekeel::maintain
