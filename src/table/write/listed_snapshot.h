#pragma once

// Makes a snapshot of a list of manifests.

#include <vector>

#include "format/manifest/manifest_list.h"
#include "table/write/new_files.h"

namespace icekeel::table {

std::int64_t unused_snapshot_id(const TableMetadata& table);

/// Lists of version 1 may leave these out, and later versions may not.
bool lacks_counts(const ManifestFile& manifest);

/// `manifest` with the counts of `recount`. If neither says which snapshot added it, `holder_id` did.
ManifestFile with_counts(ManifestFile manifest, const ManifestFile& recount, std::int64_t holder_id);

/// Fills in what a version 1 list may leave out of the row of a manifest of `holder`, by reading it.
void complete_row(const Table& table, const Snapshot& holder, ManifestFile& manifest);

/// Gives `snapshot`, which has its id, its sequence number and row ids. A manifest without an
/// `added_snapshot_id` is taken to be new. The others keep all that their entries inherit.
void number_snapshot(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile>& manifests);

/// Numbers `snapshot` likewise, and writes its list.
void write_list(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile> manifests,
                NewFiles& files);

}  // namespace icekeel::table
