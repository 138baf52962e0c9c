#pragma once

#include <map>
#include <set>

#include "base/hash.h"
#include "replica/copying.h"
#include "rows/scan.h"
#include "table/tally.h"

namespace icekeel::replica {

/// Copies the files of a table's snapshots that its replica lacks. Its arguments must outlive it.
class Mirror {
 public:
  /// `replica` has the source's metadata for now, and `earlier` is its last version, if it has one.
  Mirror(const table::Table& source, const table::Table& replica, const table::Table* earlier,
         ReplicaPaths paths, const Resources& resources);

  const std::vector<const Snapshot*>& new_snapshots() const { return new_snapshots_; }
  /// Their data and delete files that the replica lacks.
  table::Tally missing() const;

  /// Copies those, and writes the manifests and lists. Returns the list of each snapshot of the source.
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
  // These three are by their paths in the replica.
  std::map<std::string, std::int64_t> manifest_lengths_;
  std::map<std::string, RewrittenDeletes> deletes_;
  std::set<Hash128> files_;
  std::vector<ManifestFile> missing_manifests_;
  std::vector<io::SizedFile> missing_files_;
  std::vector<ContentFile> missing_deletes_;
};

}  // namespace icekeel::replica
