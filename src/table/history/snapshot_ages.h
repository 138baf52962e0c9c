#pragma once

// Retention sets how far back time travel works, so a snapshot's age counts from when it stopped being a
// ref's head.

#include <cstdint>
#include <vector>

#include "table/history/ref_history.h"
#include "table/history/unreferenced.h"

namespace icekeel::table {

/// The times from which snapshot expiry measures each snapshot's age.
struct SnapshotAges {
  /// For each snapshot, when the last ref moved off it. Where that is not recorded, this is the latest
  /// possible time. For a ref's head, it is the current time.
  std::vector<std::int64_t> left_ms;
  /// Staged writes that have not been published.
  std::vector<std::int64_t> staged;
  /// Facts that a later run may be unable to reconstruct.
  Unreferenced unreferenced;
};

SnapshotAges snapshot_ages(const TableMetadata& table, const RefHistory& history, std::int64_t now_ms);

/// As if every ref but `main` had been dropped long ago.
SnapshotAges ages_on_main(const TableMetadata& table, std::int64_t now_ms);

}  // namespace icekeel::table
