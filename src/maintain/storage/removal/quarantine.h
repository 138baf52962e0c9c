#pragma once

// Writes a table's quarantine records, and brings files back.

#include <map>
#include <string>
#include <vector>

#include "maintain/step.h"
#include "maintain/storage/reachability/reachable_files.h"
#include "maintain/storage/removal/lease.h"
#include "table/quarantine/records.h"

namespace icekeel::maintain {

/// An empty record that is not yet stored. Throws if `options` name a place that a cleaner would empty.
table::QuarantineRecord new_record(const table::Table& table, policy::Action action,
                                   const QuarantineOptions& options, std::int64_t now_ms);
/// Stores it for the first time, having made sure that its place can be written to.
void open_record(const table::Table& table, const table::QuarantineRecord& record);
void save_record(const table::Table& table, const table::QuarantineRecord& record);
/// For a record that holds no file.
void drop_record(const table::Table& table, const table::QuarantineRecord& record);

/// Makes the record's folder on local disk, closed to whoever the folders of its files are closed to.
void make_files_folder(const table::Table& table, const table::QuarantineRecord& record);

/// On local disk, Hadoop's checksum of the file goes along.
io::MoveOutcome move_with_checksum(const io::Store& store, const std::string& from, const std::string& to);

/// The real names of the files that wait in place under these records.
NameSet waiting_names(const table::Table& table, std::span<const table::QuarantineRecord> records,
                      std::int64_t memory_bytes);

/// Moves it back. False if another run has moved or purged it. Throws if a different file is in its place.
bool put_back(const io::Store& store, const table::HeldFile& file);

/// Moves back all that a record holds; files that wait in place are only taken off it. Its snapshots stay on
/// record until it is purged.
table::Tally restore_record(const table::Table& table, table::QuarantineRecord record, const Lease& lease);

/// Every file that some records have moved, to be moved back as a walk finds it to be needed.
class Rescue {
 public:
  Rescue(const table::Table& table, std::span<const table::QuarantineRecord> records);
  Rescue(const Rescue&) = delete;
  Rescue& operator=(const Rescue&) = delete;

  bool holds(std::string_view location) { return held_.contains(names_.of(location)); }
  /// For a Reach: brings back each list or manifest that it is about to read. This must outlive it.
  ReachableFiles::BeforeReading before_reading();
  /// Brings back the rest of what `reachable` may use, durably.
  void bring_back_used(ReachableFiles& reachable);
  const table::Tally& restored() const { return restored_; }

 private:
  void bring_back(std::span<const table::HeldFile> files);

  std::shared_ptr<const io::Store> store_;
  RealNames names_;
  /// By real name. Of two files that had one name, the later is taken.
  std::map<std::string, table::HeldFile> held_;
  std::set<std::string> folders_;
  table::Tally restored_;
};

}  // namespace icekeel::maintain
