#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/parallel.h"
#include "format/filter/predicate.h"
#include "table/delete_index.h"
#include "table/placed_file.h"
#include "table/table.h"

namespace icekeel::table {

/// The snapshot to read, and the schema to read it with.
struct TableVersion {
  /// Null if the table has no snapshot.
  const Snapshot* snapshot = nullptr;
  const Schema* schema = nullptr;
};

/// As in Spark, a branch is read with the current schema, and a tag, snapshot id or instant with the
/// snapshot's schema. An empty `ref` means `main`.
TableVersion version_at(const TableMetadata& metadata, std::string_view ref);

/// One data file to read, with its deletes, like Java's `FileScanTask`. The column statistics are dropped,
/// except for NaN counts after `keep_nan_counts`.
struct ScanTask {
  PlacedFile data;
  /// The file's partition alone shows that the filter is true for every row.
  bool all_match = false;
  /// Indexes for `ScanPlanner::delete_file`, valid as long as the planner is.
  DeleteIndex::Applicable deletes;

  bool has_equality_deletes() const { return !deletes.equality.empty() || !deletes.global_equality.empty(); }
};

/// How many manifests and data files a scan had, and how many were left after pruning.
struct PruningCounts {
  std::int64_t manifests = 0;
  std::int64_t manifests_read = 0;
  /// This includes the files of skipped manifests, where the manifest list gives their count.
  std::int64_t data_files = 0;
  std::int64_t data_files_chosen = 0;
};

/// A planner that finds the data files of a snapshot that might match a filter, and the deletes that apply to
/// each. The table must outlive the planner.
class ScanPlanner {
 public:
  /// Reads the manifest list and the delete manifests.
  ScanPlanner(const Table& table, const Snapshot* snapshot, Predicate filter, Workers& workers);

  /// The tasks of the next few manifests, so that memory does not grow with the table. Empty at the end.
  std::vector<ScanTask> next_tasks();
  /// Returns all the remaining tasks.
  std::vector<ScanTask> all_tasks();

  /// Keeps NaN counts in the tasks. Parquet footers lack them, so copying a row group needs them from the
  /// manifest.
  void keep_nan_counts() { keeps_nan_counts_ = true; }

  /// Skips the data manifests for which `is_skipped` is true. Call this before taking any tasks.
  void skip_manifests(const std::function<bool(const ManifestFile&)>& is_skipped) {
    std::erase_if(data_manifests_, is_skipped);
  }

  std::uint32_t delete_files() const { return static_cast<std::uint32_t>(deletes_.size()); }
  /// Returns the deletes that would apply to `data`, which need not be in the table.
  DeleteIndex::Applicable deletes_for(const PlacedFile& data) const;
  const PlacedFile& delete_file(std::uint32_t index) const { return deletes_[index]; }
  const PruningCounts& counts() const { return counts_; }

 private:
  /// The tasks from one manifest, and the manifest's number of live files.
  struct Chosen {
    std::vector<ScanTask> tasks;
    std::int64_t live_files = 0;
  };

  void note_pruned_deletes(const ManifestFile& manifest);
  void index_deletes(const std::vector<ManifestFile>& manifests);
  Chosen choose_files(const ManifestFile& manifest) const;

  const Table& table_;
  Predicate filter_;
  Workers& workers_;
  bool keeps_nan_counts_ = false;

  std::vector<ManifestFile> data_manifests_;
  std::size_t next_manifest_ = 0;
  io::ReadAhead manifests_ahead_;
  PruningCounts counts_;

  std::vector<PlacedFile> deletes_;
  /// By spec id: an upper bound on the sequence numbers of the delete files that the filter has pruned.
  std::map<int, std::int64_t> pruned_deletes_;
  std::unordered_map<std::string, std::uint64_t> target_numbers_;
  std::map<std::pair<int, PartitionKey>, std::uint32_t> partition_numbers_;
  std::optional<DeleteIndex> index_;
};

/// Starts prefetching the data files of tasks that are about to be read in this order.
io::ReadAhead read_ahead(const Table& table, std::span<const ScanTask> tasks);

/// The only data file that these position deletes can be for, if the entry leaves no doubt.
std::optional<std::string_view> sole_target(const ContentFile& deletes);

}  // namespace icekeel::table
