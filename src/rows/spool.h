#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/scratch_file.h"

namespace icekeel::rows {

/// A buffer of records that may not fit in memory. Records are added to numbered spill partitions, and each
/// partition is read back in insertion order. One block for each partition stays in memory, and the remainder
/// is in one scratch file. Not thread-safe.
class Spool {
 public:
  /// A byte string with two numbers.
  struct Record {
    std::string_view bytes;
    std::int64_t first = 0;
    std::int64_t second = 0;
  };

  explicit Spool(std::size_t spill_partitions = 1) : spill_partitions_(spill_partitions) {}

  void add(const Record& record, std::size_t spill_partition = 0);
  /// A record's bytes are valid only during the call to `visit`, which must not add to this spool.
  void for_each(const std::function<void(const Record&)>& visit, std::size_t spill_partition = 0) const;
  bool empty(std::size_t spill_partition = 0) const {
    return spill_partitions_[spill_partition].blocks.empty() &&
           spill_partitions_[spill_partition].open.empty();
  }

 private:
  /// One partition's spilled blocks, and the block that is being filled.
  struct SpillPartition {
    std::vector<io::ByteRange> blocks;
    std::string open;
  };

  std::vector<SpillPartition> spill_partitions_;
  ScratchFile file_;
};

}  // namespace icekeel::rows
