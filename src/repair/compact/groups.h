#pragma once

// From the files that a step names to those that are rewritten together.

#include <span>
#include <vector>

#include "health/census/digest.h"
#include "repair/compact/head_files.h"
#include "repair/step.h"

namespace icekeel {

/// Files of one partition that are still to be rewritten.
struct PendingGroup {
  int spec_id = 0;
  PartitionKey partition;
  std::vector<PathHash> files;
  /// How many times another writer has overtaken it.
  int setbacks = 0;
};

struct LiveGroup {
  /// Oldest first, so that rows that arrived in order stay in it.
  std::vector<ScanTask> tasks;
  int setbacks = 0;
};

/// The step's groups, with any of more than `most_files` cut up.
std::vector<PendingGroup> pending_groups(const Step& step, std::size_t most_files);
/// To rewrite these files again.
std::vector<PendingGroup> pending_again(const LiveGroup& group);

/// A planned group is skipped, with a note in `result`, if any of its files has left the table. One that is
/// being redone goes on with the rest, if that is worth it. Those under old specs become one, as in Spark,
/// since their rows may share new partitions.
std::vector<LiveGroup> live_groups(std::span<const PendingGroup> pending, const HeadFiles& head,
                                   int current_spec_id, const CompactOptions& options, StepResult& result);

}  // namespace icekeel
