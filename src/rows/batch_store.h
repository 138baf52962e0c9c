#pragma once

#include <memory>
#include <vector>

#include "rows/batch.h"
#include "rows/scratch_file.h"

namespace icekeel::rows {

/// The Arrow schema of `batch`, with no names.
std::shared_ptr<arrow::Schema> unnamed_schema(const Batch& batch);
/// Appends `batch` to a spill file, and returns where it lies.
io::ByteRange spill_batch(ScratchFile& file, const std::shared_ptr<arrow::Schema>& schema,
                          const Batch& batch);
Batch read_spilled_batch(const ScratchFile& file, const std::shared_ptr<arrow::Schema>& schema,
                         io::ByteRange place);

/// Batches of one schema that may not fit in memory, to be read back by number.
class BatchStore {
 public:
  void add(const Batch& batch);
  std::size_t size() const { return places_.size(); }
  Batch at(std::size_t index) const;

 private:
  std::shared_ptr<arrow::Schema> schema_;
  ScratchFile file_;
  std::vector<io::ByteRange> places_;
};

}  // namespace icekeel::rows
