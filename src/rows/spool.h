#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/scratch_file.h"

namespace icekeel::rows {

/// Records that may not fit in memory. They are added to numbered lanes, and each lane is read back in the
/// order of its additions. It holds a block for each lane, and the rest is in one scratch file. For one
/// thread at a time.
class Spool {
 public:
  struct Record {
    std::string_view bytes;
    std::int64_t first = 0;
    std::int64_t second = 0;
  };

  explicit Spool(std::size_t spill_partitions = 1) : spill_partitions_(spill_partitions) {}

  void add(const Record& record, std::size_t spill_partition = 0);
  /// A record's bytes last only for the call, which must not add to this spool.
  void for_each(const std::function<void(const Record&)>& visit, std::size_t spill_partition = 0) const;
  bool empty(std::size_t spill_partition = 0) const {
    return spill_partitions_[spill_partition].blocks.empty() &&
           spill_partitions_[spill_partition].open.empty();
  }

 private:
  struct SpillPartition {
    std::vector<io::ByteRange> blocks;
    std::string open;
  };

  std::vector<SpillPartition> spill_partitions_;
  ScratchFile file_;
};

}  // namespace icekeel::rows
