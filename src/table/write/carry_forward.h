#pragma once

// What engines look for on the head alone, and so would lose to a snapshot that changes no row.

#include <optional>

#include "format/metadata.h"

namespace icekeel::table {

/// The keys of `parent`'s summary that its child must repeat.
Properties head_summary_keys(const Snapshot& parent);

/// The distinct-value statistics that are current for `parent`, as those of its child. Both name one file,
/// and each blob still names the snapshot that it was computed from. Other blobs may describe files, and stay
/// behind.
std::optional<StatisticsFile> carried_statistics(const TableMetadata& table, const Snapshot& parent,
                                                 std::int64_t child_id);

}  // namespace icekeel::table
