#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "rows/sort/sorted_run.h"

namespace icekeel::rows {

/// An external merge sort. Rows that exceed the memory budget are spilled as sorted runs, and merged at the
/// end. The sort is stable. Not thread-safe; for a parallel sort, each thread has its own, and their runs are
/// merged by range.
class Sorter {
 public:
  explicit Sorter(std::int64_t memory_bytes);

  /// `keys` is a binary array, as a `KeyMaker` gives.
  void add(Batch batch, ArrayPtr keys);
  void finish(const std::function<void(const Batch&)>& consume);
  /// Instead of `finish`. The rows that are still held make the last run.
  std::vector<SortedRun> take_runs(bool spills_last_run);

  std::int64_t held_bytes() const { return held_bytes_; }
  std::int64_t spilled_bytes() const { return spill_->size(); }
  /// The size of a run's blocks, at which a merge fits the budget.
  std::int64_t block_bytes() const;

 private:
  void sort_held(const std::function<void(const Batch&)>& consume);
  void end_run(bool spills);

  std::int64_t run_bytes_;
  /// Each batch has its keys as a last column.
  std::vector<Batch> held_;
  std::int64_t held_bytes_ = 0;
  std::shared_ptr<ScratchFile> spill_ = std::make_shared<ScratchFile>();
  std::vector<SortedRun> runs_;
};

}  // namespace icekeel::rows
