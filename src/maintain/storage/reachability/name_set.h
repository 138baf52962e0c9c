#pragma once

#include <string_view>
#include <vector>

#include "analysis/path_set.h"
#include "rows/scratch_file.h"

namespace icekeel::maintain {

/// A set of any number of names, within a memory limit: the overflow spills to a scratch file as sorted runs.
/// Names are stored as 64-bit hashes, so a false positive is possible, but a false negative is not.
class NameSet {
 public:
  explicit NameSet(std::int64_t memory_bytes);

  /// Returns false if the name was already in the set.
  bool insert(std::string_view name);
  bool contains(std::string_view name) const;

 private:
  /// A sorted run of hashes in the scratch file.
  struct Run {
    std::int64_t offset = 0;
    /// The first hash of each block.
    std::vector<analysis::PathHash> firsts;
  };

  bool has_spilled(analysis::PathHash hash) const;
  void spill();

  std::size_t max_held_;
  analysis::PathSet held_;
  std::vector<Run> runs_;
  rows::ScratchFile file_;
};

}  // namespace icekeel::maintain
