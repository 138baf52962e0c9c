#pragma once

#include <memory>
#include <shared_mutex>
#include <vector>

#include "base/shared_cache.h"
#include "rows/matching.h"
#include "rows/read/delete_files.h"
#include "table/scan_planner.h"

namespace icekeel {

/// One of `count` shares of all keys, by their hash.
struct KeyShare {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

/// The keys that some equality deletes name, each with the highest sequence number that deletes it. So one
/// lookup serves any number of delete files, and data files of any age can share it.
class DeletedKeys {
 public:
  explicit DeletedKeys(EqualityColumns columns) : columns_(std::move(columns)) {}

  const EqualityColumns& columns() const { return columns_; }
  void add(const Table& table, const PlacedFile& deletes, KeyShare share);
  /// Clears the deleted rows of a data file with this sequence number. `batch` holds `columns().fields`.
  void keep_live(const Batch& batch, std::int64_t sequence_number, RowMask& mask) const;
  std::size_t memory_bytes() const;

 private:
  EqualityColumns columns_;
  mutable std::shared_mutex mutex_;
  KeyMap sequence_numbers_;
};

/// Reads the deletes that a planner finds, and keeps those that serve many data files. Safe from many
/// threads.
class DeleteLoader {
 public:
  /// It knows only of the equality deletes whose keys are in `share`.
  DeleteLoader(const Table& table, const ScanPlanner& planner, std::size_t budget_bytes, KeyShare share = {});
  ~DeleteLoader();

  Positions positions_for(const ScanTask& task);
  /// They last as long as any of them is held.
  std::vector<std::shared_ptr<const DeletedKeys>> keys_for(const ScanTask& task);

 private:
  struct SharedPositions;
  struct SharedKeys;

  void add_keys(DeleteIndex::Deletes deletes, std::vector<std::shared_ptr<const DeletedKeys>>& found);

  const Table& table_;
  const ScanPlanner& planner_;
  KeyShare share_;
  SharedCache<std::uint32_t, SharedPositions> positions_;
  /// By the newest delete of a partition. What applies to a file is that one and some of those before it.
  SharedCache<std::uint32_t, SharedKeys> keys_;
};

}  // namespace icekeel
