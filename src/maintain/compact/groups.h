#pragma once

// Resolves a step's planned file groups to the live files that are rewritten together.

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
  /// How many times the group has conflicted with another writer.
  int retries = 0;
};

/// A file group whose files were found live in the current head.
struct LiveGroup {
  std::vector<table::ScanTask> tasks;
  int retries = 0;
  // Set by `split_groups`.
  rows::FileTraits traits;
  /// Set if one of the group's files could not be examined.
  std::optional<Error> failure;
};

/// The step's groups. Any group of more than `max_files` is split.
std::vector<PendingGroup> pending_groups(const plan::Step& step, std::size_t max_files);
/// Turns a conflicted group back into pending groups, for a retry.
std::vector<PendingGroup> pending_again(const LiveGroup& group);

/// Resolves pending groups against `head`. A planned group is skipped, with a note in `result`, if any of its
/// files has left the table. A retried group continues with its remaining files, if they are worth rewriting.
/// Groups under old specs are merged, as in Spark, since their rows may share new partitions; but the rows of
/// an upserted table keep their spec.
std::vector<LiveGroup> live_groups(std::span<const PendingGroup> pending, const HeadFiles& head,
                                   const RewriteSettings& settings, StepResult& result);

/// Whether what is left of a group is still worth a rewrite.
bool is_worth_rewriting(const std::vector<table::ScanTask>& left, const RewriteSettings& settings);

/// Rewrites and verifies all the groups, or throws.
std::vector<VerifiedGroup> rewrite_groups(std::vector<LiveGroup> groups, HeadFiles& head,
                                          const RewriteSettings& settings, const Events& events);

}  // namespace icekeel::maintain
