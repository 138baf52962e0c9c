#pragma once

// From the files that a step names to those that are rewritten together.

#include <span>
#include <vector>

#include "analysis/digest.h"
#include "maintain/compact/rewrite/rewrite.h"

namespace icekeel::maintain {

/// Files of one partition that are still to be rewritten.
struct PendingGroup {
  int spec_id = 0;
  PartitionKey partition;
  std::vector<analysis::PathHash> files;
  /// How many times another writer has overtaken it.
  int retries = 0;
};

struct LiveGroup {
  std::vector<table::ScanTask> tasks;
  int retries = 0;
  // These are known after `split_groups`.
  rows::FileTraits traits;
  /// One of its files could not be examined.
  std::optional<Error> failure;
};

/// The step's groups, with any of more than `max_files` cut up.
std::vector<PendingGroup> pending_groups(const plan::Step& step, std::size_t max_files);
/// To rewrite these files again.
std::vector<PendingGroup> pending_again(const LiveGroup& group);

/// A planned group is skipped, with a note in `result`, if any of its files has left the table. One that is
/// being redone goes on with the rest, if that is worth it. Those under old specs become one, as in Spark,
/// since their rows may share new partitions; but the rows of an upserted table do not move.
std::vector<LiveGroup> live_groups(std::span<const PendingGroup> pending, const HeadFiles& head,
                                   const RewriteSettings& settings, StepResult& result);

/// Whether what is left of a group is still worth a rewrite.
bool is_worth_rewriting(const std::vector<table::ScanTask>& left, const RewriteSettings& settings);

/// Rewrites and proves them all, or throws.
std::vector<ProvedGroup> rewrite_groups(std::vector<LiveGroup> groups, HeadFiles& head,
                                        const RewriteSettings& settings, const Events& events);

}  // namespace icekeel::maintain
