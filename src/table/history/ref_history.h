#pragma once

// Iceberg logs the moves of `main` alone. Those of other refs show only in earlier metadata files.

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

struct RefHistory {
  /// By snapshot id: an instant until which some ref was at it.
  std::map<std::int64_t, std::int64_t> head_until_ms;
  /// A ref may have been at any snapshot until then: no earlier version can be read.
  std::int64_t known_from_ms = 0;
  /// Snapshots that were added with no ref at them.
  std::set<std::int64_t> staged;
};

/// Covers the time after `since_ms`. On a table with no other ref, it usually reads only the versions that a
/// commit without a snapshot replaced, since that is how a ref is dropped or moved back; and none if no
/// snapshot is that old.
RefHistory read_ref_history(const Table& table, std::int64_t since_ms, Workers& workers);

/// The snapshots that have no ref and no child, and that `main` was never at, as far as its log goes.
std::vector<const Snapshot*> unreferenced_tips(const TableMetadata& table);

}  // namespace icekeel::table
