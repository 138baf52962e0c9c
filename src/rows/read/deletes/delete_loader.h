#pragma once

#include <memory>
#include <set>
#include <vector>

#include "base/mutex.h"
#include "base/shared_cache.h"
#include "rows/matching.h"
#include "rows/read/deletes/delete_files.h"
#include "table/scan_planner.h"

namespace icekeel::rows {

/// The keys that some equality deletes name, each with the highest sequence number that deletes it. So one
/// lookup serves any number of delete files, and data files of any age can share it.
class DeletedKeys {
 public:
  explicit DeletedKeys(EqualityColumns columns) : columns_(std::move(columns)) {}

  const EqualityColumns& columns() const { return columns_; }
  void add(const RowKeys& keys, std::int64_t count, std::int64_t sequence_number);
  /// Clears the deleted rows of a data file with this sequence number. `batch` holds `columns().fields`.
  void keep_live(const Batch& batch, std::int64_t sequence_number, RowMask& mask) const;
  std::size_t memory_bytes() const;

 private:
  EqualityColumns columns_;
  mutable SharedMutex mutex_;
  KeyMap sequence_numbers_ GUARDED_BY(mutex_);
};

/// A loader of the deletes that a planner finds. It caches those that apply to many data files, within a
/// memory budget. Thread-safe.
class DeleteLoader {
 public:
  DeleteLoader(const table::Table& table, const table::ScanPlanner& planner, std::size_t budget_bytes);
  ~DeleteLoader();

  Positions positions_for(const table::ScanTask& task);
  /// Returns the equality delete keys for a task, which stay in memory while any holder remains. Keys that
  /// exceed the budget are joined on disk instead, and the rows that they delete are added to `dead`.
  std::vector<std::shared_ptr<const DeletedKeys>> keys_for(const table::ScanTask& task, Positions& dead);
  /// Hints that these tasks are about to be read. While the result is held, one join on disk serves all of
  /// them.
  [[nodiscard]] std::shared_ptr<void> expect(std::span<const table::ScanTask> tasks);

 private:
  struct SharedPositions;
  struct SharedKeys;
  struct Expected;
  /// A partition's equality deletes, or the global ones.
  using Scope = table::DeleteIndex::Deletes table::DeleteIndex::Applicable::*;

  bool load_keys(table::DeleteIndex::Deletes deletes, std::vector<std::shared_ptr<const DeletedKeys>>& found);
  void match_on_disk(const table::ScanTask& task, Scope scope, Positions& dead);

  const table::Table& table_;
  const table::ScanPlanner& planner_;
  std::size_t budget_bytes_;
  SharedCache<std::uint32_t, SharedPositions> positions_;
  /// Keyed by the newest equality delete of a partition. The deletes that apply to a file are that one and
  /// some of those before it.
  SharedCache<std::uint32_t, SharedKeys> keys_;

  /// Held during a join on disk, since each join takes much of the budget.
  Mutex matching_;
  Mutex mutex_;
  /// The partitions whose keys did not fit, identified as in `keys_`.
  std::set<std::uint32_t> too_large_ GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<Expected>> expected_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::rows
