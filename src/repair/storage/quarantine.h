#pragma once

// A table's quarantine as it lies in storage: its records, the files that they hold, and the way back.

#include <map>
#include <string>
#include <vector>

#include "repair/step.h"
#include "repair/storage/reach.h"
#include "repair/storage/record.h"
#include "table/tally.h"

namespace icekeel {

/// Records are always here, wherever their files are, so that the table alone leads to them.
std::string records_folder(const TableMetadata& table);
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

/// An empty record that is not yet stored. Throws if `options` name a place that a cleaner would empty.
QuarantineRecord new_record(const Table& table, Action action, const QuarantineOptions& options,
                            std::int64_t now_ms);
/// Stores it for the first time, having made sure that its place can be written to.
void open_record(const Table& table, const QuarantineRecord& record);
void save_record(const Table& table, const QuarantineRecord& record);
/// For a record that holds no file.
void drop_record(const Table& table, const QuarantineRecord& record);

/// A file that is in quarantine now.
struct HeldFile {
  RecordedFile original;
  std::string held_at;
};
std::vector<HeldFile> held_files(const Table& table, const QuarantineRecord& record);
Tally tally_of(const std::vector<HeldFile>& files);

/// Moves it back. False if another run has moved or purged it. Throws if a different file is in its place.
bool put_back(const Store& store, const HeldFile& file);

/// Moves back all that a record holds. Its snapshots stay on record until it is purged.
Tally restore_record(const Table& table, QuarantineRecord record);

/// Every file that some records hold, to be moved back as a walk finds it to be needed.
class Rescue {
 public:
  Rescue(const Table& table, std::span<const QuarantineRecord> records);
  Rescue(const Rescue&) = delete;
  Rescue& operator=(const Rescue&) = delete;

  bool holds(std::string_view location) { return held_.contains(names_.of(location)); }
  /// For a Reach: brings back each list or manifest that it is about to read. This must outlive it.
  Reach::BeforeReading before_reading();
  /// Brings back the rest of what `reach` may use, durably.
  void bring_back_used(Reach& reach);
  const Tally& restored() const { return restored_; }

 private:
  void bring_back(std::span<const HeldFile> files);

  std::shared_ptr<const Store> store_;
  RealNames names_;
  /// By real name. Of two files that had one name, the later is taken.
  std::map<std::string, HeldFile> held_;
  std::set<std::string> folders_;
  Tally restored_;
};

}  // namespace icekeel
