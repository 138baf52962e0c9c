#pragma once

// Retention is the reach of time travel, so a snapshot's age counts from when it stopped being a ref's head.

#include <cstdint>
#include <vector>

#include "table/history/ref_history.h"
#include "table/history/unreferenced.h"

namespace icekeel::table {

struct SnapshotAges {
  /// By snapshot: when the last ref left it. Where that is not recorded, the latest that it can have been.
  /// For a ref's head, now.
  std::vector<std::int64_t> left_ms;
  /// Staged writes that have not been published.
  std::vector<std::int64_t> staged;
  /// What a later run may be unable to work out again.
  Unreferenced unreferenced;
};

SnapshotAges snapshot_ages(const TableMetadata& table, const RefHistory& history, std::int64_t now_ms);

/// As if every ref but `main` had been dropped long ago.
SnapshotAges ages_on_main(const TableMetadata& table, std::int64_t now_ms);

}  // namespace icekeel::table
