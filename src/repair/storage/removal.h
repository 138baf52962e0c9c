#pragma once

// The one place where a table's files leave its storage, and where quarantined ones are deleted.

#include <span>
#include <string>
#include <vector>

#include "repair/storage/quarantine.h"

namespace icekeel {

struct Removal {
  Tally quarantined;
  Tally deleted;
  /// Out of quarantine, because the table uses them.
  Tally restored;
  std::vector<std::string> notes;
  /// One for each file that could not be moved or deleted, or for what stopped the work.
  std::vector<Error> failures;
};

/// Why nothing of this table may be expired or deleted; empty if it may.
std::string removal_refusal(const TableMetadata& table);

/// Where a table's own files are: under its location, or the folders that its properties name. A file
/// elsewhere was imported, and may be another's.
class OwnFolders {
 public:
  explicit OwnFolders(const Table& table);
  bool hold(std::string_view location);

 private:
  RealNames names_;
  std::vector<std::string> folders_;
};

/// Carries out a record that has been stored: loads the table afresh, brings `reach` up to it, and moves or
/// deletes the record's files that are the table's own and that it does not use. A read error stops it before
/// the first. Failures are reported in `removal`, and leave the record pending for the next run.
void remove_unused(const Table& table, QuarantineRecord& record, Reach& reach, const RepairContext& context,
                   Removal& removal);

/// Restores what the table has come to use, from any record, and then deletes all else that `chosen` hold.
Removal purge(const Table& table, std::span<const QuarantineRecord> chosen, const RepairContext& context);

/// Finishes the records of runs that were killed, and purges those whose time is up. A table that has no
/// records costs one listing. It reports failures, and throws none.
Removal tend_quarantine(const Table& table, const RepairContext& context);

/// Adds the counts and notes to a step's result, and fails the step if anything failed.
void add_removal(const Removal& removal, StepResult& result);
/// Says where a record's files are, and when their space comes free.
void describe_record(const Table& table, const QuarantineRecord& record, const Tally& held,
                     StepResult& result);

}  // namespace icekeel
