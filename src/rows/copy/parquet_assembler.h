#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pages/write/file_writer.h"
#include "rows/copy/parquet_source.h"

namespace icekeel::rows {

/// A writer that builds a Parquet file from encoded column chunks and from those of other files, with their
/// page indexes and bloom filters. Not thread-safe. Its errors do not name a file. The layout must outlive
/// the assembler.
class ParquetAssembler {
 public:
  ParquetAssembler(std::unique_ptr<io::OutputFile> file, const ParquetLayout& layout);

  /// Takes one chunk for each column of the layout.
  void add_row_group(std::int64_t rows, std::span<const pages::Chunk> chunks) {
    file_.add_row_group(rows, chunks);
  }
  /// Takes these columns of a source's row group, and then `added`. Returns the `hash_chunk` of each copy as
  /// it was read. The pages of each are checked first, and a chunk that disagrees with its footer throws
  /// `unsupported`.
  std::vector<Hash128> copy_row_group(const ParquetSource& source, int row_group,
                                      std::span<const int> columns, std::span<const pages::Chunk> added);

  std::int64_t size_bytes() const { return file_.size_bytes(); }
  std::int64_t tail_bytes() const { return file_.tail_bytes(); }
  /// Closes the file, and returns where its row groups start.
  std::vector<std::int64_t> finish();

 private:
  const ParquetLayout& layout_;
  pages::FileWriter file_;
  /// It is reused for each copy.
  std::string chunk_bytes_;
};

}  // namespace icekeel::rows
