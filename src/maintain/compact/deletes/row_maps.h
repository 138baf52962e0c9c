#pragma once

// Maps input rows to output rows after a sort. docs/maintenance/concurrency.md says why that is sound.

#include <map>
#include <semaphore>

#include "base/mutex.h"
#include "maintain/compact/rewrite/proved_group.h"
#include "rows/batch_store.h"
#include "rows/scan.h"

namespace icekeel::maintain {

/// Pairs each live row of a group's inputs with an equal row of its outputs. A group is read and paired only
/// on first use, so a sort without concurrent deletes pays nothing. The pairs are kept in a scratch file.
/// Thread-safe, if each thread has its own group. Its arguments must outlive it.
class RowMaps {
 public:
  RowMaps(const table::Table& table, const Resources& resources);

  /// Returns the output row numbers, counted across all the outputs, of `rows`, which is indexed by input.
  std::vector<std::int64_t> numbers_of(const VerifiedGroup& group, const std::vector<Positions>& rows);

 private:
  /// Maps the first input row of each batch of pairs to the batch's index in `pairs_`.
  using Index = std::map<std::int64_t, std::size_t>;

  Index pair_rows(const VerifiedGroup& group);

  const table::Table& table_;
  std::int64_t sorter_bytes_;
  /// Limits concurrent pairings, since there may be far more callers than fit in memory.
  std::counting_semaphore<> pairing_slots_;

  Mutex mutex_;
  /// Keyed by the path of a group's first output.
  std::map<std::string, Index> indexes_ GUARDED_BY(mutex_);
  rows::BatchStore pairs_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::maintain
