#include "rows/gatherer.h"

#include "base/units.h"

namespace icekeel::rows {
namespace {

constexpr std::int64_t enough_rows = 4096;
constexpr std::size_t enough_bytes = 4 * mib;

}  // namespace

void Gatherer::add(const Batch& batch) {
  const std::size_t bytes = memory_bytes(batch);
  if (batch.rows >= enough_rows || bytes >= enough_bytes) flush();
  waiting_.push_back(batch);
  rows_ += batch.rows;
  bytes_ += bytes;
  if (rows_ >= enough_rows || bytes_ >= enough_bytes) flush();
}

void Gatherer::flush() {
  const std::vector<Batch> batches = std::exchange(waiting_, {});
  rows_ = 0;
  bytes_ = 0;
  if (!batches.empty()) consume_(batches.size() == 1 ? batches.front() : concatenate(batches));
}

}  // namespace icekeel::rows
