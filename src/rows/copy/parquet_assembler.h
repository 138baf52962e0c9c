#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rows/copy/parquet_source.h"

namespace icekeel::rows {

struct ChunkSource {
  const ParquetSource* file = nullptr;
  int row_group = 0;
  int column = 0;
};

/// Makes a Parquet file of other files' chunks, with their page indexes and bloom filters. For one thread at
/// a time. Its errors name no file. The layout must outlive it.
class ParquetAssembler {
 public:
  ParquetAssembler(std::unique_ptr<io::OutputFile> file, const ParquetLayout& layout);
  ~ParquetAssembler();

  /// A chunk for each of the layout's columns, all with the same number of rows. Returns their `hash_chunk`,
  /// as they were read. Each chunk's pages are walked first: one that is not as its footer says is
  /// `unsupported`.
  std::vector<Hash128> add_row_group(std::span<const ChunkSource> chunks);

  std::int64_t size_bytes() const;
  /// Closes the file, and returns where its row groups start.
  std::vector<std::int64_t> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace icekeel::rows
