#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "rows/batch.h"
#include "rows/scratch_file.h"

namespace icekeel::rows {

/// An external merge sort. Rows that exceed the memory budget are spilled as sorted runs, and merged at the
/// end. The sort is stable. Not thread-safe.
class Sorter {
 public:
  explicit Sorter(std::int64_t memory_bytes);
  ~Sorter();

  /// `keys` is a binary array, as a `KeyMaker` gives.
  void add(Batch batch, ArrayPtr keys);
  void finish(const std::function<void(const Batch&)>& consume);

  std::int64_t spilled_bytes() const { return spill_->size(); }

 private:
  struct Run;

  using Consume = std::function<void(const Batch&)>;

  void sort_held(const Consume& consume);
  void spill();
  void write_blocks(const Batch& rows, Run& run);
  void merge(std::span<Run> runs, const Consume& consume) const;

  std::int64_t run_bytes_;
  /// Each batch has its keys as a last column.
  std::vector<Batch> held_;
  std::int64_t held_bytes_ = 0;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<ScratchFile> spill_ = std::make_unique<ScratchFile>();
  std::vector<Run> runs_;
};

}  // namespace icekeel::rows
