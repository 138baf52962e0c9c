#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/batch.h"
#include "rows/scratch_file.h"

namespace icekeel::rows {

/// Rows in the order of their keys, which are the last column. They are kept in blocks, in memory or in a
/// spill file. Once it is written, many threads may read it.
class SortedRun {
 public:
  /// Without a spill file, the blocks stay in memory.
  SortedRun(std::shared_ptr<ScratchFile> spill, std::int64_t block_bytes)
      : spill_(std::move(spill)), block_bytes_(block_bytes) {}

  void append(const Batch& rows);

  std::int64_t rows() const { return rows_; }
  /// The rows from `first` to the end of their block, or to `end` if that comes sooner.
  Batch read(std::int64_t first, std::int64_t end) const;

  /// How many rows have a key below `key`; or, with `includes_key`, not above it. It must be no longer than a
  /// block's `key_start`, and shorter than `key_start_bytes` if it is included.
  std::int64_t rows_before(std::string_view key, bool includes_key) const;

  static constexpr std::size_t key_start_bytes = 64;

  struct Block {
    std::int64_t first_row = 0;
    std::int64_t rows = 0;
    /// Up to `key_start_bytes` of the first row's key.
    std::string key_start;
    Batch held;
    io::ByteRange spilled;
  };
  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  Batch load(const Block& block) const;

  std::shared_ptr<ScratchFile> spill_;
  std::int64_t block_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Block> blocks_;
  std::int64_t rows_ = 0;
};

/// The rows of a run from `first` up to, but not including, `end`.
struct RunPart {
  const SortedRun* run = nullptr;
  std::int64_t first = 0;
  std::int64_t end = 0;
};

/// A place in the merged order of some runs, where rows with equal keys are in the order of their runs.
struct RunBorder {
  std::string key;
  /// The row that starts at the border, or -1 and 0 if the border is before every row with the key.
  std::int64_t run = -1;
  std::int64_t row = 0;

  auto operator<=>(const RunBorder&) const = default;
};

/// Borders that cut the runs into at most `count` ranges of keys with about as many rows each. Even the rows
/// of one key can be cut, if the key is short.
std::vector<RunBorder> choose_borders(std::span<const SortedRun> runs, std::int64_t count);

/// The rows before `borders[range]` and from the previous border on. There is one more range than there are
/// borders.
std::vector<RunPart> parts_in_range(std::span<const SortedRun> runs, std::span<const RunBorder> borders,
                                    std::size_t range);

}  // namespace icekeel::rows
