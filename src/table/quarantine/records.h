#pragma once

// Reads a table's quarantine as it lies in storage.

#include <string>
#include <vector>

#include "table/quarantine/record.h"
#include "table/table.h"
#include "table/tally.h"

namespace icekeel::table {

/// Records are always here, wherever their files are, so that the table alone leads to them.
std::string records_folder(const TableMetadata& table);
std::string record_location(const TableMetadata& table, const QuarantineRecord& record);
/// Where the record's files are moved to.
std::string files_folder(const TableMetadata& table, const QuarantineRecord& record);

/// Whether cleaners, ours and Spark's, pass over a file or folder of this name.
inline bool is_hidden_name(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.');
}

struct Records {
  /// Oldest first. Those of another table that once had this location are left out.
  std::vector<QuarantineRecord> records;
  /// Their files are left alone.
  std::vector<Error> unreadable;
};
Records read_records(const Table& table);

/// A file that is in quarantine now.
struct HeldFile {
  RecordedFile original;
  /// The same as its original location, if it waits in place.
  std::string held_at;
};

/// Those in the record's own folder.
std::vector<HeldFile> moved_files(const Table& table, const QuarantineRecord& record);
/// Those, or the files that wait in place by the record's word. Nothing looks for the latter.
std::vector<HeldFile> held_files(const Table& table, const QuarantineRecord& record);
Tally tally_of(const std::vector<HeldFile>& files);

struct QuarantineSummary {
  Tally held;
  /// When the first record is due to be purged.
  std::optional<std::int64_t> due_ms;
};
/// Nothing if some record cannot be read.
std::optional<QuarantineSummary> summarize_quarantine(const Table& table, const Records& found);

}  // namespace icekeel::table
