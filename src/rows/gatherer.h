#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "rows/batch.h"

namespace icekeel::rows {

/// A buffer that coalesces small batches, in order. A writer has a cost for each call, and chooses encodings
/// from its first rows.
class Gatherer {
 public:
  explicit Gatherer(std::function<void(const Batch&)> consume) : consume_(std::move(consume)) {}

  void add(const Batch& batch);
  /// Passes any buffered rows to the consumer.
  void flush();

 private:
  std::function<void(const Batch&)> consume_;
  std::vector<Batch> waiting_;
  std::int64_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace icekeel::rows
