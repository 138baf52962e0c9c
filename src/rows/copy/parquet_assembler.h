#pragma once

#include <memory>
#include <span>
#include <vector>

#include "rows/copy/parquet_source.h"

namespace icekeel::rows {

/// One column chunk of a source file.
struct ChunkSource {
  const ParquetSource* file = nullptr;
  int row_group = 0;
  int column = 0;
};

/// A writer that builds a Parquet file from other files' column chunks, with their page indexes and bloom
/// filters. Not thread-safe. Its errors do not name a file. The layout must outlive the assembler.
class ParquetAssembler {
 public:
  ParquetAssembler(std::unique_ptr<io::OutputFile> file, const ParquetLayout& layout);
  ~ParquetAssembler();

  /// Takes one chunk for each column of the layout, all with the same number of rows. Returns the
  /// `hash_chunk` of each as it was read. The pages of each chunk are checked first, and a chunk that
  /// disagrees with its footer throws `unsupported`.
  std::vector<Hash128> add_row_group(std::span<const ChunkSource> chunks);

  std::int64_t size_bytes() const;
  /// Closes the file, and returns where its row groups start.
  std::vector<std::int64_t> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace icekeel::rows
