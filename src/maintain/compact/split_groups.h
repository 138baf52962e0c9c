#pragma once

// Splits file groups for reasons that no plan can know: the files' encryption keys and columns, and this
// machine's free disk space.

#include "maintain/compact/groups.h"

namespace icekeel::maintain {

/// The groups after splitting, and the files that had to be left out.
struct SplitGroups {
  /// Each group's files are oldest first, so that rows that arrived in order stay in order.
  std::vector<LiveGroup> groups;
  /// Files that store an unmapped column are in no group. This is the error for the first of them.
  std::optional<Error> unmapped;
  std::int64_t unmapped_files = 0;
  std::vector<std::string> notes;
};

/// How the encryption key of each file is found.
enum class KeyLookup : std::uint8_t {
  /// On a group's first attempt, its files are assumed to have the key of its manifests, if those agree. That
  /// saves a request for each file, and the rewrite checks the key as it opens each file.
  by_manifest,
  by_file,
};

/// Sets each group's traits. Splits a group whose files have different encryption keys, or whose sort would
/// spill more than `TMPDIR` holds.
SplitGroups split_groups(std::vector<LiveGroup> groups, const RewriteSettings& settings,
                         KeyLookup lookup = KeyLookup::by_file);

}  // namespace icekeel::maintain
