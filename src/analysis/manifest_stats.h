#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analysis/digest.h"
#include "analysis/snapshot_set.h"
#include "base/resources.h"
#include "table/delete_index.h"

namespace icekeel::analysis {

/// Snapshots are identified by their index in the table's metadata. This value stands for an expired
/// snapshot.
constexpr std::uint32_t expired_snapshot = std::numeric_limits<std::uint32_t>::max();

/// The totals of delete files, by kind.
struct DeleteTallies {
  table::Tally position;
  table::Tally vectors;
  table::Tally equality;

  table::Tally& of(table::DeleteKind kind) {
    return kind == table::DeleteKind::equality ? equality
           : kind == table::DeleteKind::vector ? vectors
                                               : position;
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

/// The live data and delete files of one partition.
struct PartitionStats {
  int spec_id = 0;
  PartitionKey key;
  table::Tally data;
  DeleteTallies deletes;
  /// The number of manifests that list a data file of the partition.
  std::int64_t manifests = 0;
  /// When the partition's newest live file was added. If that snapshot has expired, this is an upper bound.
  std::optional<std::int64_t> last_written_ms;
};

/// One live data file. `partition` indexes `ManifestStats::partitions`, and `added_by` the table's snapshots.
struct DataFileStats {
  PathHash path = no_path;
  std::int64_t bytes = 0;
  std::int64_t records = 0;
  std::int64_t sequence_number = 0;
  std::uint32_t partition = 0;
  std::uint32_t added_by = expired_snapshot;

  table::DataScope scope() const { return {path, partition, sequence_number}; }
  table::Tally tally() const { return {1, bytes, records}; }
};

/// One live delete file, and which data files it can apply to.
struct DeleteFileStats {
  table::DeleteScope scope;
  table::Tally tally;
};

/// One manifest of the analyzed snapshot.
struct ManifestFileStats {
  int spec_id = 0;
  ManifestContent content = ManifestContent::data;
  std::int64_t bytes = 0;
  std::int64_t live_files = 0;
  /// Where the manifest's files start in `ManifestStats::data_files`; they end where the next manifest's
  /// start.
  std::size_t first_data_file = 0;
  std::int64_t partitions = 0;
  /// The manifest list's count of live files differs from what the manifest holds.
  bool miscounted = false;
  /// The manifest is also shorter than its listed length, so it may have lost entries, though the snapshot
  /// summary shows no loss.
  bool may_be_cut_short = false;
};

/// What one commit did, counted from the manifests that it wrote.
struct CommitStats {
  table::Tally added_data;
  std::int64_t partitions_added_to = 0;
  std::int64_t added_delete_files = 0;
  std::int64_t removed_data_files = 0;
  std::int64_t removed_delete_files = 0;
};

/// Files that the current snapshot does not use, grouped by the set of snapshots that reference them.
struct RetainedFiles {
  SnapshotSet holders;
  /// Data and delete files.
  table::Tally content;
  /// Manifests, manifest lists and statistics files.
  table::Tally metadata;
};

/// Statistics over all of a table's snapshots. "Current" means the head of `main`, whichever snapshot is
/// analyzed.
struct HistoryStats {
  /// Indexed by snapshot.
  std::vector<CommitStats> commits;
  /// The files that the current snapshot uses, counting each path once.
  table::Tally current_content;
  table::Tally current_metadata;
  std::int64_t current_list_bytes = 0;
  std::vector<RetainedFiles> retained_files;
  /// Errors from reading the files of other snapshots. If there are any, `retained_files` is unreliable.
  std::vector<Error> unreadable;
};

/// The statistics from one pass over a table's manifests. They do not depend on any threshold.
struct ManifestStats {
  /// The specs that live files use, and the default spec.
  std::map<int, PartitionSpec> specs;
  /// The partitions with a live data or delete file. Files refer to them by index.
  std::vector<PartitionStats> partitions;
  std::vector<ManifestFileStats> manifests;
  /// In the order of the manifests.
  std::vector<DataFileStats> data_files;
  std::vector<DeleteFileStats> delete_files;

  table::Tally data;
  DeleteTallies deletes;
  std::int64_t data_files_without_bounds = 0;
  std::int64_t data_files_without_row_count = 0;
  /// Data files that are live more than once, confirmed by comparing full paths.
  std::vector<std::string> duplicate_paths;

  HistoryStats history;
};

/// The resources of a pass over a table's manifests.
struct AnalysisResources : Resources {
  io::CacheSettings cache;
  /// The pass cannot spill to disk, so it fails if its per-file records would need more than this.
  std::optional<std::int64_t> memory_limit_bytes;
};

/// Throws if the records of this many files would exceed the memory limit in `resources`.
void check_memory(std::size_t files, const AnalysisResources& resources);

/// Throws if a file of `snapshot`, which may be null, cannot be read.
ManifestStats collect_stats(const table::Table& table, const Snapshot* snapshot,
                            const AnalysisResources& resources);

}  // namespace icekeel::analysis
