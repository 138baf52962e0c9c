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

/// A snapshot is known by its position in the table's metadata. This one has expired.
constexpr std::uint32_t expired_snapshot = std::numeric_limits<std::uint32_t>::max();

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

struct PartitionStats {
  int spec_id = 0;
  PartitionKey key;
  table::Tally data;
  DeleteTallies deletes;
  /// Manifests that list a data file of it.
  std::int64_t manifests = 0;
  /// When its newest live file was added; or, if that commit has expired, the latest that it can have been.
  std::optional<std::int64_t> last_written_ms;
};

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

struct DeleteFileStats {
  table::DeleteScope scope;
  table::Tally tally;
};

struct ManifestFileStats {
  int spec_id = 0;
  ManifestContent content = ManifestContent::data;
  std::int64_t bytes = 0;
  std::int64_t live_files = 0;
  /// Where its files start in `ManifestStats::data_files`; they end where the next manifest's start.
  std::size_t first_data_file = 0;
  std::int64_t partitions = 0;
  /// The list gives another number of live files than the manifest holds.
  bool miscounted = false;
  /// It is also shorter than the list says, so it may have lost entries, though the summary says not.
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

/// Objects in storage that the current snapshot does not use, and the same snapshots hold.
struct RetainedFiles {
  SnapshotSet holders;
  /// Data and delete files.
  table::Tally content;
  /// Manifests, manifest lists and statistics files.
  table::Tally metadata;
};

/// The whole table through time. It is measured from the head of `main`, whichever snapshot is examined.
struct HistoryStats {
  /// By snapshot.
  std::vector<CommitStats> commits;
  /// What the current snapshot uses, each path once.
  table::Tally current_content;
  table::Tally current_metadata;
  std::int64_t current_list_bytes = 0;
  std::vector<RetainedFiles> retained_files;
  /// Files of other snapshots that could not be read. With any, `retained_files` cannot be trusted.
  std::vector<Error> unreadable;
};

/// The facts from one pass over a table's manifests. It holds no judgement, and no threshold shapes it.
struct ManifestStats {
  /// Those that live files use, and the default one.
  std::map<int, PartitionSpec> specs;
  /// Those with a live data or delete file. Files name them by position.
  std::vector<PartitionStats> partitions;
  std::vector<ManifestFileStats> manifests;
  /// In the order of the manifests.
  std::vector<DataFileStats> data_files;
  std::vector<DeleteFileStats> delete_files;

  table::Tally data;
  DeleteTallies deletes;
  std::int64_t data_files_without_bounds = 0;
  std::int64_t data_files_without_row_count = 0;
  /// Data files that are live more than once, confirmed by their whole paths.
  std::vector<std::string> duplicate_paths;

  HistoryStats history;
};

/// The resources of a pass over a table's manifests.
struct AnalysisResources : Resources {
  io::CacheSettings cache;
  /// The pass cannot spill, so it is refused if its records of files would take more than this.
  std::optional<std::int64_t> memory_limit_bytes;
};

/// Throws if records of this many files would pass the memory that `resources` allow.
void check_memory(std::size_t files, const AnalysisResources& resources);

/// Throws if a file of `snapshot`, which may be null, cannot be read.
ManifestStats collect_stats(const table::Table& table, const Snapshot* snapshot,
                            const AnalysisResources& resources);

}  // namespace icekeel::analysis
