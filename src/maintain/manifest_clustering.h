#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rows/scan.h"
#include "table/write/new_files.h"

namespace icekeel::maintain {

struct ClusterSettings {
  std::int64_t target_bytes = 0;
  /// Even those that are few and clustered already.
  bool rewrites_all = false;
};

struct ClusteredManifests {
  /// Their rows lack what depends on the snapshot.
  std::vector<ManifestFile> manifests;
  std::int64_t entries = 0;
  std::int64_t bytes_read = 0;
};

/// Writes the live entries of `manifests`, which share a spec and a kind of content, in order of partition:
/// as EXISTING, with all that they inherited spelled out. It reads the result back, and throws unless that
/// holds just the same entries. Entries that do not fit in memory take more passes.
///
/// Nothing if a rewrite would gain nothing.
std::optional<ClusteredManifests> cluster_manifests(const table::Table& table,
                                                    std::span<const ManifestFile> manifests,
                                                    const ClusterSettings& settings, table::NewFiles& files,
                                                    const Resources& resources);

}  // namespace icekeel::maintain
