#pragma once

// Writes a table's quarantine records, and restores quarantined files.

#include <map>
#include <string>
#include <vector>

#include "maintain/step.h"
#include "maintain/storage/reachability/reachable_files.h"
#include "maintain/storage/removal/lease.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {

/// Returns an empty record that is not yet stored. Throws if `options` name a location that orphan removal
/// would empty.
table::QuarantineRecord new_record(const table::Table& table, policy::Action action,
                                   const QuarantineOptions& options, std::int64_t now_ms);
/// Stores the record for the first time, after checking that its quarantine location is writable.
void open_record(const table::Table& table, const table::QuarantineRecord& record);
void save_record(const table::Table& table, const table::QuarantineRecord& record);
/// Deletes a record that holds no file.
void drop_record(const table::Table& table, const table::QuarantineRecord& record);

/// Makes the record's folder on local disk, with permissions no wider than those of the folders that its
/// files come from.
void make_files_folder(const table::Table& table, const table::QuarantineRecord& record);

/// On local disk, the file's Hadoop checksum file moves too.
io::MoveOutcome move_with_checksum(const io::Store& store, const std::string& from, const std::string& to);

/// The real names of the files that wait in place under these records.
NameSet waiting_names(const table::Table& table, std::span<const table::QuarantineRecord> records,
                      std::int64_t memory_bytes);

/// Moves a file back from quarantine. Returns false if another run has moved or purged it. Throws if a
/// different file is at the original location.
bool put_back(const io::Store& store, const table::HeldFile& file);

/// Moves back all of a record's files; files that wait in place are only removed from the record. Its
/// snapshots stay in the record until it is purged.
table::Tally restore_record(const table::Table& table, table::QuarantineRecord record, const Lease& lease);

/// Restores files that some records have moved to quarantine, as a reachability walk finds that they are
/// needed.
class QuarantineRestorer {
 public:
  QuarantineRestorer(const table::Table& table, std::span<const table::QuarantineRecord> records);
  QuarantineRestorer(const QuarantineRestorer&) = delete;
  QuarantineRestorer& operator=(const QuarantineRestorer&) = delete;

  bool holds(std::string_view location) { return held_.contains(names_.of(location)); }
  /// A callback for `ReachableFiles` that restores each manifest list or manifest before it is read. This
  /// object must outlive the callback.
  ReachableFiles::BeforeReading before_reading();
  /// Durably restores the remaining files that `reachable` may use.
  void restore_used(ReachableFiles& reachable);
  const table::Tally& restored() const { return restored_; }

 private:
  void restore(std::span<const table::HeldFile> files);

  std::shared_ptr<const io::Store> store_;
  RealNames names_;
  /// Keyed by real name. If two quarantined files had the same name, the later one is used.
  std::map<std::string, table::HeldFile> held_;
  std::set<std::string> folders_;
  table::Tally restored_;
};

}  // namespace icekeel::maintain
