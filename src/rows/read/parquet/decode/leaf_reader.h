#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rows/paged_buffer.h"
#include "rows/read/parquet/decode/value_builders.h"

namespace icekeel::rows {

/// A reader of one column chunk, which gathers the levels and values of a batch of rows.
class LeafReader {
 public:
  LeafReader(pages::PageStream pages, const pages::ChunkShape& shape, std::unique_ptr<ValueBuilder> values)
      : reader_(std::move(pages), shape), shape_(shape), values_(std::move(values)) {}

  /// How many of the next rows surely fit `max_bytes` of strings; at least one. Inside a list it cannot be
  /// told.
  std::int64_t fitting_rows(std::int64_t max_bytes);
  /// Adds rows to the batch, which will have at most `batch_rows`.
  void read(std::int64_t rows, std::int64_t batch_rows);
  std::int64_t text_bytes() const { return values_->text_bytes(); }

  const ReadLevels& levels() const { return levels_; }
  /// Returns the leaf's array, and starts the next batch.
  ArrayPtr finish(const LevelInfo& leaf);

 private:
  void read_slots(std::int64_t count, std::int64_t expected_values);
  void read_repeated(std::int64_t rows, std::int64_t batch_rows);

  pages::ChunkReader reader_;
  pages::ChunkShape shape_;
  std::unique_ptr<ValueBuilder> values_;
  ReadLevels levels_;
  std::vector<PageStart> page_starts_;
  /// The repetition levels of the page's next slots, from `ahead_read_` on. Only they show where a row ends.
  std::vector<std::uint32_t> ahead_;
  std::size_t ahead_read_ = 0;
  /// How many values the last batch had, which is the best guess for this one.
  std::int64_t last_values_ = 0;
};

}  // namespace icekeel::rows
