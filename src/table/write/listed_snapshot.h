#pragma once

// Makes a snapshot of a list of manifests.

#include <vector>

#include "format/manifest/manifest_list.h"
#include "table/write/new_files.h"

namespace icekeel::table {

std::int64_t unused_snapshot_id(const TableMetadata& table);

/// A version 1 manifest list may omit the counts, which later versions require.
bool lacks_counts(const ManifestFile& manifest);

/// Returns `manifest` with the counts of `recount`. If neither has an `added_snapshot_id`, it is set to
/// `holder_id`.
ManifestFile with_counts(ManifestFile manifest, const ManifestFile& recount, std::int64_t holder_id);

/// Reads a manifest of `holder`, and fills in the fields that a version 1 manifest list may omit.
void complete_row(const Table& table, const Snapshot& holder, ManifestFile& manifest);

/// Assigns a sequence number and row ids to `snapshot`, which already has its id. A manifest without an
/// `added_snapshot_id` is treated as new. Other manifests keep every value that their entries inherit.
void number_snapshot(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile>& manifests);

/// Calls `number_snapshot`, and writes the manifest list.
void write_list(const TableMetadata& table, Snapshot& snapshot, std::vector<ManifestFile> manifests,
                NewFiles& files);

}  // namespace icekeel::table
