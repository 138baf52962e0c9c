#pragma once

#include <string>
#include <vector>

#include "format/metadata.h"

namespace icekeel::verify {

/// The commits after one snapshot, up to and including another. It points into the metadata.
struct ChangeRange {
  /// Null for the start of the table's history.
  const Snapshot* since = nullptr;
  /// Null if the table has no snapshot.
  const Snapshot* until = nullptr;
  /// Oldest first, without those that only rewrote files.
  std::vector<const Snapshot*> commits;
  /// The history before the first commit has expired, so all its rows count as inserted by it.
  bool starts_with_copy = false;
};

/// The snapshot that `--since` means. Null for a time before the table's first commit.
const Snapshot* resolve_since(const TableMetadata& table, const std::string& ref);

/// Throws unless every commit of the range is still there. With `may_copy`, a range from the start may
/// instead begin at the oldest snapshot that is left.
ChangeRange find_change_range(const TableMetadata& table, const Snapshot* since, const Snapshot* until,
                              bool may_copy);

}  // namespace icekeel::verify
