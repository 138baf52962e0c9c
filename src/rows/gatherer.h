#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "rows/batch.h"

namespace icekeel::rows {

/// Joins short batches, in order. A writer pays for each call, and chooses encodings by its first rows.
class Gatherer {
 public:
  explicit Gatherer(std::function<void(const Batch&)> consume) : consume_(std::move(consume)) {}

  void add(const Batch& batch);
  /// Passes on whatever is waiting.
  void flush();

 private:
  std::function<void(const Batch&)> consume_;
  std::vector<Batch> waiting_;
  std::int64_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace icekeel::rows
