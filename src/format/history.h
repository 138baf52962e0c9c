#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "format/metadata.h"

namespace icekeel::inline format {

/// `head` and then its parents, newest first. The walk ends at a parent that has expired.
/// Empty if `head` is null.
std::vector<const Snapshot*> ancestors(const TableMetadata& metadata, const Snapshot* head);

/// Whether `id` is the id of `head` or of one of its ancestors, as far as the unexpired history shows.
bool descends_from(const TableMetadata& metadata, const Snapshot* head, std::int64_t id);

/// Whether the table has format version 3, and a Flink job writes deletes to it or may do so.
bool may_get_vectors_from_flink(const TableMetadata& metadata);

/// Every snapshot, oldest first.
std::vector<const Snapshot*> snapshots_by_age(const TableMetadata& metadata);

/// The id of the snapshot that was current at an instant, by the snapshot log.
std::optional<std::int64_t> snapshot_id_as_of(const TableMetadata& metadata, std::int64_t epoch_ms);

/// The time that a user means by an ISO 8601 instant, or by an age such as "1d", which counts back from now.
std::optional<std::int64_t> parse_ref_time(std::string_view ref);

/// The snapshot that a user means by a branch, a tag, a snapshot id or a time, tried in that order.
/// An empty `ref` means `main`. Null only for `main` of a table without snapshots.
const Snapshot* resolve_ref(const TableMetadata& metadata, std::string_view ref);

}  // namespace icekeel::inline format
