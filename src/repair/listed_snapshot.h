#pragma once

// A snapshot that is given as its manifests, not as a change to its parent.

#include <vector>

#include "format/manifest_list.h"
#include "table/write/new_files.h"

namespace icekeel {

std::int64_t unused_snapshot_id(const TableMetadata& table);

/// Fills in what a version 1 list may leave out of the row of a manifest of `holder`, by reading it.
void complete_row(const Table& table, const Snapshot& holder, ManifestFile& manifest);

/// Writes the list of `snapshot`, which has its id, and gives it its sequence number and row ids. A manifest
/// without an `added_snapshot_id` is taken to be new. The others keep all that their entries inherit.
void write_list(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile> manifests,
                NewFiles& files);

}  // namespace icekeel
