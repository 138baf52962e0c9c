#pragma once

#include <optional>

#include "table/table.h"

namespace icekeel {

/// A writer that still adds equality deletes under an old partition spec, as a Flink sink does until it
/// restarts. Those would miss rows that moved to the current spec, and each upsert would double one.
struct StaleUpserter {
  int spec_id = 0;
  /// Of its last deletes. They are the only sign of it, so they must stay too.
  std::int64_t sequence_number = 0;
};

/// The evidence is that the newest equality delete of `head` is under an old spec, is less than a day old,
/// and came when the spec had already changed. With several specs, it reads the delete manifests, and perhaps
/// one earlier metadata file.
std::optional<StaleUpserter> find_stale_upserter(const Table& table, const Snapshot* head,
                                                 std::int64_t now_ms, const Events& events);

}  // namespace icekeel
