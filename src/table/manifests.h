#pragma once

// The walk from a snapshot to its files. Every error names the file at fault.

#include <cstdint>
#include <functional>
#include <vector>

#include "format/manifest/manifest_reader.h"
#include "table/table.h"

namespace icekeel::table {

/// Calls `visit` for each manifest of a snapshot, whether a list names them or the snapshot itself does.
/// Returns the size of the list.
std::int64_t for_each_manifest(const Table& table, const Snapshot& snapshot, Summaries summaries,
                               const std::function<void(const ManifestFile&)>& visit);

std::vector<ManifestFile> read_manifests(const Table& table, const Snapshot& snapshot, Summaries summaries);

/// Starts prefetching manifests that are about to be read in this order.
io::ReadAhead read_ahead(const Table& table, std::span<const ManifestFile> manifests);

/// The spec that a manifest was written under: the table's or, if the table has lost it, the header's.
PartitionSpec spec_of(const Table& table, const ManifestFile& manifest);

/// Calls `visit` for each entry as stored, including DELETED entries. The same object is reused for every
/// call. Returns the size of the manifest.
std::int64_t for_each_stored_entry(const Table& table, const ManifestFile& manifest,
                                   const PartitionSpec& spec, Details details,
                                   const std::function<void(ManifestEntry&)>& visit);

/// Like `for_each_stored_entry`, but with snapshot ids, sequence numbers and row ids inherited.
void for_each_entry(const Table& table, const ManifestFile& manifest, const PartitionSpec& spec,
                    Details details, const std::function<void(const ManifestEntry&)>& visit);

}  // namespace icekeel::table
