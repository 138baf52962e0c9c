#pragma once

// What only the files and this machine can tell about a group, and so no plan knows.

#include "maintain/compact/groups.h"

namespace icekeel::maintain {

struct SplitGroups {
  /// The files of each are oldest first, so that rows that arrived in order stay in it.
  std::vector<LiveGroup> groups;
  /// Files that store an unmapped column are in no group. This is about the first of them.
  std::optional<Error> unmapped;
  std::int64_t unmapped_files = 0;
  std::vector<std::string> notes;
};

enum class KeyLookup : std::uint8_t {
  /// A group that is tried for the first time is taken to have the key of its manifests, if they agree. That
  /// saves a
  /// request for each file, and the rewrite checks it as it opens them.
  by_manifest,
  by_file,
};

/// Gives each group its traits. It splits one whose files have different encryption keys, and one whose sort
/// would spill more than `TMPDIR` holds.
SplitGroups split_groups(std::vector<LiveGroup> groups, const RewriteSettings& settings,
                         KeyLookup lookup = KeyLookup::by_file);

}  // namespace icekeel::maintain
