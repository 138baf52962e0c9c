#pragma once

#include <string_view>
#include <vector>

#include "analysis/path_set.h"
#include "rows/scratch_file.h"

namespace icekeel::maintain {

/// Any number of names, within a budget: those that do not fit go to a scratch file, as sorted runs. Names
/// are 64-bit hashes here, so it may claim one that it was not given, but never denies one that it was.
class NameSet {
 public:
  explicit NameSet(std::int64_t memory_bytes);

  /// False if it was there already.
  bool insert(std::string_view name);
  bool contains(std::string_view name) const;

 private:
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
