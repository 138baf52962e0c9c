#pragma once

// Iceberg's snapshot log covers only `main`. The moves of other refs show only in earlier metadata files.

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "table/table.h"

namespace icekeel::table {

/// The past positions of a table's refs, reconstructed from earlier metadata files.
struct RefHistory {
  /// By snapshot id: an instant until which some ref was at it.
  std::map<std::int64_t, std::int64_t> head_until_ms;
  /// Before this time, a ref may have been at any snapshot, because no earlier metadata file can be read.
  std::int64_t known_from_ms = 0;
  /// Snapshots that were added with no ref at them.
  std::set<std::int64_t> staged;
};

/// Reads the history after `since_ms`. On a table with only `main`, it usually reads only the metadata files
/// that were replaced by a commit without a snapshot, since that is how a ref is dropped or moved back. It
/// reads none if no snapshot is that old.
RefHistory read_ref_history(const Table& table, std::int64_t since_ms, Workers& workers);

/// The snapshots that have no ref and no child, and that `main` was never at, as far as its log goes.
std::vector<const Snapshot*> unreferenced_tips(const TableMetadata& table);

}  // namespace icekeel::table
