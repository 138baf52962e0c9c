#pragma once

#include "edit/replica/mirror.h"

namespace icekeel {

/// Where a replica is kept.
struct ReplicaHome {
  /// Null for a table that is just its folder, with versions named as in Java's Hadoop tables.
  std::shared_ptr<const Catalog> catalog;
  TableId id;
  /// As it is to be recorded.
  std::string location;
  std::shared_ptr<const Store> store;
  /// Its current version, if it has one.
  std::optional<Table> table;
};

/// Whether an earlier run began to copy `source` there, so that the files in the folder are its own.
bool was_begun(const ReplicaHome& home, const TableMetadata& source);

bool is_replica(const TableMetadata& table);
bool is_replica_of(const TableMetadata& replica, const TableMetadata& source);

/// How far a replica's main is behind its source's.
struct Lag {
  std::int64_t snapshots = 0;
  /// Since the first of those was committed.
  std::int64_t age_ms = 0;
};

Lag lag_of(const TableMetadata& source, const TableMetadata* replica, std::int64_t now_ms);

/// Brings a replica to one version of its source, with the same snapshots, refs, row ids and bookmarks. Its
/// arguments must outlive it.
class Replication {
 public:
  /// Throws if the home holds another table; or if the replica has commits of its own, unless
  /// `discards_changes`.
  Replication(const Table& source, const ReplicaHome& home, bool discards_changes,
              const RowResources& resources);

  bool is_up_to_date() const;
  const Mirror& mirror() const { return mirror_; }

  /// The replica changes all at once, at the end. Returns its new version.
  MetadataFile run(std::int64_t now_ms);

 private:
  std::string next_metadata(const std::map<std::int64_t, std::string>& lists, std::int64_t now_ms) const;
  void copy_extras() const;
  std::string publish(const std::string& metadata) const;

  const Table& source_;
  const ReplicaHome& home_;
  Events events_;
  ReplicaPaths paths_;
  Table replica_;
  Mirror mirror_;
};

}  // namespace icekeel
