#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "base/events.h"
#include "base/parallel.h"
#include "health/census/digest.h"
#include "health/census/snapshot_set.h"
#include "table/delete_index.h"

namespace icekeel {

/// A snapshot is known by its position in the table's metadata. This one has expired.
constexpr std::uint32_t expired_snapshot = std::numeric_limits<std::uint32_t>::max();

struct DeleteTallies {
  Tally position;
  Tally vectors;
  Tally equality;

  Tally& of(DeleteKind kind) {
    return kind == DeleteKind::equality ? equality : kind == DeleteKind::vector ? vectors : position;
  }
  DeleteTallies& operator+=(const DeleteTallies& other) {
    position += other.position;
    vectors += other.vectors;
    equality += other.equality;
    return *this;
  }
  std::int64_t files() const { return position.files + vectors.files + equality.files; }
  std::int64_t bytes() const { return position.bytes + vectors.bytes + equality.bytes; }
  std::int64_t records() const { return position.records + vectors.records + equality.records; }
};

struct CensusPartition {
  int spec_id = 0;
  PartitionKey key;
  Tally data;
  DeleteTallies deletes;
  /// Manifests that list a data file of it.
  std::int64_t manifests = 0;
  /// When its newest live file was added; or, if that commit has expired, the latest that it can have been.
  std::optional<std::int64_t> last_written_ms;
};

struct CensusDataFile {
  PathHash path = no_path;
  std::int64_t bytes = 0;
  std::int64_t records = 0;
  std::int64_t sequence_number = 0;
  std::uint32_t partition = 0;
  std::uint32_t added_by = expired_snapshot;

  DataScope scope() const { return {path, partition, sequence_number}; }
  Tally tally() const { return {1, bytes, records}; }
};

struct CensusDeleteFile {
  DeleteScope scope;
  Tally tally;
};

struct CensusManifest {
  int spec_id = 0;
  ManifestContent content = ManifestContent::data;
  std::int64_t bytes = 0;
  std::int64_t live_files = 0;
  /// Where its files start in `Census::data_files`; they end where the next manifest's start.
  std::size_t first_data_file = 0;
  std::int64_t partitions = 0;
  /// The list gives another number of live files than the manifest holds.
  bool miscounted = false;
  /// It is also shorter than the list says, so it may have lost entries, though the summary says not.
  bool may_be_cut_short = false;
};

/// What one commit did, counted from the manifests that it wrote.
struct CensusCommit {
  Tally added_data;
  std::int64_t partitions_added_to = 0;
  std::int64_t added_delete_files = 0;
  std::int64_t removed_data_files = 0;
  std::int64_t removed_delete_files = 0;
};

/// Objects in storage that the current snapshot does not use, and the same snapshots hold.
struct Holding {
  SnapshotSet holders;
  /// Data and delete files.
  Tally content;
  /// Manifests, manifest lists and statistics files.
  Tally metadata;
};

/// The whole table through time. It is measured from the head of `main`, whichever snapshot is examined.
struct CensusHistory {
  /// By snapshot.
  std::vector<CensusCommit> commits;
  /// What the current snapshot uses, each path once.
  Tally current_content;
  Tally current_metadata;
  std::int64_t current_list_bytes = 0;
  std::vector<Holding> holdings;
  /// Files of other snapshots that could not be read. With any, `holdings` cannot be trusted.
  std::vector<Error> unreadable;
};

/// The facts from one pass over a table's manifests. It holds no judgement, and no threshold shapes it.
struct Census {
  /// Those that live files use, and the default one.
  std::map<int, PartitionSpec> specs;
  /// Those with a live data or delete file. Files name them by position.
  std::vector<CensusPartition> partitions;
  std::vector<CensusManifest> manifests;
  /// In the order of the manifests.
  std::vector<CensusDataFile> data_files;
  std::vector<CensusDeleteFile> delete_files;

  Tally data;
  DeleteTallies deletes;
  std::int64_t data_files_without_bounds = 0;
  std::int64_t data_files_without_row_count = 0;
  /// Data files that are live more than once, confirmed by their whole paths.
  std::vector<std::string> duplicate_paths;

  CensusHistory history;
};

/// What a census may use.
struct Resources {
  Workers& workers;
  CacheSettings cache;
  /// The census is refused if its records of files would pass this.
  std::optional<std::int64_t> memory_bytes;
  Events events;
};

/// Throws if records of this many files would pass the memory that `resources` allow.
void check_memory(std::size_t files, const Resources& resources);

/// Throws if a file of `snapshot`, which may be null, cannot be read.
Census take_census(const Table& table, const Snapshot* snapshot, const Resources& resources);

}  // namespace icekeel
