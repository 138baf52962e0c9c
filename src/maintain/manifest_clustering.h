#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rows/scan.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

/// The options of a manifest rewrite.
struct ClusterSettings {
  std::int64_t target_bytes = 0;
  /// Rewrite even manifests that are already few and clustered.
  bool rewrites_all = false;
};

/// The manifests that a rewrite wrote.
struct ClusteredManifests {
  /// Their manifest list entries lack the fields that depend on the snapshot.
  std::vector<ManifestFile> manifests;
  std::int64_t entries = 0;
  std::int64_t bytes_read = 0;
};

/// Writes the live entries of `manifests`, which share a spec and a content type, in partition order. Entries
/// become EXISTING, with their inherited values made explicit. It reads the result back, and throws unless
/// that holds exactly the same entries. Entries that do not fit in memory take more passes.
///
/// Returns nothing if a rewrite would gain nothing.
std::optional<ClusteredManifests> cluster_manifests(const table::Table& table,
                                                    std::span<const ManifestFile> manifests,
                                                    const ClusterSettings& settings, table::NewFiles& files,
                                                    const Resources& resources);

}  // namespace icekeel::maintain
