#pragma once

#include <map>
#include <set>

#include "base/hash.h"
#include "replica/copying.h"
#include "rows/scan.h"
#include "table/tally.h"

namespace icekeel::replica {

/// Copies the snapshots' files that a replica lacks from its source. Its arguments must outlive it.
class Mirror {
 public:
  /// `replica` still has the source's metadata. `earlier` is the replica's last version, or null.
  Mirror(const table::Table& source, const table::Table& replica, const table::Table* earlier,
         ReplicaPaths paths, const Resources& resources);

  const std::vector<const Snapshot*>& new_snapshots() const { return new_snapshots_; }
  /// The data and delete files of the new snapshots that the replica lacks.
  table::Tally missing() const;

  /// Copies the missing files, and writes the manifests and manifest lists. Returns the replica's manifest
  /// list for each source snapshot id.
  std::map<std::int64_t, std::string> copy();

 private:
  void learn(const table::Table& earlier);
  void find_missing();
  std::int64_t rewrite_manifest(const ManifestFile& manifest) const;

  const table::Table& source_;
  const table::Table& replica_;
  ReplicaPaths paths_;
  const Resources& resources_;
  std::vector<const Snapshot*> new_snapshots_;
  std::map<std::int64_t, std::string> lists_;
  // These three are keyed by path in the replica.
  std::map<std::string, std::int64_t> manifest_lengths_;
  std::map<std::string, RewrittenDeletes> deletes_;
  std::set<Hash128> files_;
  std::vector<ManifestFile> missing_manifests_;
  std::vector<io::SizedFile> missing_files_;
  std::vector<ContentFile> missing_deletes_;
};

}  // namespace icekeel::replica
