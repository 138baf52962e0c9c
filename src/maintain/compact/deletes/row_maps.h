#pragma once

// Where the rows of a sort went. docs/maintenance/concurrency.md says why that is sound.

#include <map>
#include <semaphore>

#include "base/mutex.h"
#include "maintain/compact/rewrite/proved_group.h"
#include "rows/batch_store.h"
#include "rows/scan.h"

namespace icekeel::maintain {

/// Pairs each live row of a group's inputs with an equal row of its outputs. A group is read and paired only
/// when it is first asked about, so a sort that meets no delete pays nothing. The pairs wait in a scratch
/// file. Safe from many threads, each with a group of its own. Its arguments must outlive it.
class RowMaps {
 public:
  RowMaps(const table::Table& table, const Resources& resources);

  /// The places of these rows, which are by input, counted through all the outputs.
  std::vector<std::int64_t> numbers_of(const ProvedGroup& group, const std::vector<Positions>& rows);

 private:
  /// From the first input row of each batch of pairs to its place in `pairs_`.
  using Index = std::map<std::int64_t, std::size_t>;

  Index pair_rows(const ProvedGroup& group);

  const table::Table& table_;
  std::int64_t sorter_bytes_;
  /// Callers may be far more than the memory has room for.
  std::counting_semaphore<> pairing_slots_;

  Mutex mutex_;
  /// By the path of a group's first output.
  std::map<std::string, Index> indexes_ GUARDED_BY(mutex_);
  rows::BatchStore pairs_ GUARDED_BY(mutex_);
};

}  // namespace icekeel::maintain
