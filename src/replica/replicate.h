#pragma once

#include "replica/mirror.h"
#include "replica/target.h"
#include "table/replica_mark.h"

namespace icekeel::replica {

bool is_replica_of(const TableMetadata& replica, const TableMetadata& source);

/// How far a replica's main is behind its source's.
struct Lag {
  std::int64_t snapshots = 0;
  /// The time since the first missing snapshot was committed.
  std::int64_t age_ms = 0;
};

Lag lag_of(const TableMetadata& source, const TableMetadata* replica, std::int64_t now_ms);

/// The options of `replicate`.
struct ReplicaOptions {
  bool discards_changes = false;
  /// Compare the files of earlier runs with their sources again, instead of assuming that they are intact.
  bool verifies = false;
};

/// Updates a replica to one version of its source, with the same snapshots, refs, row ids and bookmarks. Its
/// arguments must outlive it.
class Replication {
 public:
  /// Throws if the target holds another table; or if the replica has commits that the source lacks, unless
  /// `discards_changes` is set.
  Replication(const table::Table& source, const ReplicaTarget& target, const ReplicaOptions& options,
              const Resources& resources);

  bool is_up_to_date() const;
  /// Whether `run` would undo commits that only the replica has.
  bool loses_commits() const;
  const Mirror& mirror() const { return mirror_; }

  /// The replica changes atomically, at the end. Returns its new metadata file.
  catalog::MetadataFile run(std::int64_t now_ms);

 private:
  std::string next_metadata(const std::map<std::int64_t, std::string>& lists, std::int64_t now_ms) const;
  void copy_statistics() const;
  void give_up_claim() const;
  std::string publish(const std::string& metadata) const;

  const table::Table& source_;
  const ReplicaTarget& target_;
  ReplicaOptions options_;
  Events events_;
  ReplicaPaths paths_;
  table::Table replica_;
  Mirror mirror_;
};

}  // namespace icekeel::replica
