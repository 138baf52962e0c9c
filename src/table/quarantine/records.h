#pragma once

// Reads a table's quarantine from storage.

#include <string>
#include <vector>

#include "table/quarantine/record.h"
#include "table/table.h"
#include "table/tally.h"

namespace icekeel::table {

/// Records are always in this folder, wherever their files are, so that they can be found from the table
/// alone.
std::string records_folder(const TableMetadata& table);
std::string record_location(const TableMetadata& table, const QuarantineRecord& record);
/// Where the record's files are moved to.
std::string files_folder(const TableMetadata& table, const QuarantineRecord& record);

/// Whether orphan removal, ours and Spark's, skips a file or folder with this name.
inline bool is_hidden_name(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.');
}

/// The quarantine records of one table.
struct Records {
  /// Oldest first. The records of an earlier table at this location are left out.
  std::vector<QuarantineRecord> records;
  /// The records that could not be read. Their files are left alone.
  std::vector<Error> unreadable;
};
Records read_records(const Table& table);

/// A file that is in quarantine now.
struct HeldFile {
  RecordedFile original;
  /// This equals the original location if the file was not moved.
  std::string held_at;
};

/// Returns the files in the record's own folder.
std::vector<HeldFile> moved_files(const Table& table, const QuarantineRecord& record);
/// Returns the moved files, or the files that the record says were left in place. The existence of files left
/// in place is not checked.
std::vector<HeldFile> held_files(const Table& table, const QuarantineRecord& record);
Tally tally_of(const std::vector<HeldFile>& files);

/// The size of a table's quarantine, and its next purge time.
struct QuarantineSummary {
  Tally held;
  /// When the first record is due to be purged.
  std::optional<std::int64_t> due_ms;
};
/// Nothing if some record cannot be read.
std::optional<QuarantineSummary> summarize_quarantine(const Table& table, const Records& found);

}  // namespace icekeel::table
