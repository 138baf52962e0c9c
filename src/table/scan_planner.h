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

/// A state of a table to read, and the columns that it is read by.
struct TableVersion {
  /// Null if the table has no snapshot.
  const Snapshot* snapshot = nullptr;
  const Schema* schema = nullptr;
};

/// As in Spark, a branch is read by the current schema, and a tag, id or instant by the schema of its time.
/// An empty `ref` means `main`.
TableVersion version_at(const TableMetadata& metadata, std::string_view ref);

/// One data file to read. Its column statistics have been dropped, but perhaps for its counts of NaN.
struct ScanTask {
  PlacedFile data;
  /// Its partition alone shows that the filter is true for every row.
  bool all_match = false;
  /// For `ScanPlanner::delete_file`. They last as long as the planner.
  DeleteIndex::Applicable deletes;

  bool has_equality_deletes() const { return !deletes.equality.empty() || !deletes.global_equality.empty(); }
};

struct PruningCounts {
  std::int64_t manifests = 0;
  std::int64_t manifests_read = 0;
  /// Those of skipped manifests too, where the list says how many they hold.
  std::int64_t data_files = 0;
  std::int64_t data_files_chosen = 0;
};

/// Finds the data files of a snapshot that might hold rows for a filter, and the deletes that apply to each.
/// The table must outlive it.
class ScanPlanner {
 public:
  /// Reads the manifest list and the delete manifests.
  ScanPlanner(const Table& table, const Snapshot* snapshot, Predicate filter, Workers& workers);

  /// The tasks of the next few manifests, so that memory does not grow with the table. Empty at the end.
  std::vector<ScanTask> next_tasks();
  /// All that remain.
  std::vector<ScanTask> all_tasks();

  /// Parquet's footers lack them, so a copy of a row group needs them from here.
  void keep_nan_counts() { keeps_nan_counts_ = true; }

  /// Before the first tasks: leaves out the data manifests for which this is true.
  void skip_manifests(const std::function<bool(const ManifestFile&)>& is_skipped) {
    std::erase_if(data_manifests_, is_skipped);
  }

  std::uint32_t delete_files() const { return static_cast<std::uint32_t>(deletes_.size()); }
  /// For a file that need not be in the table.
  DeleteIndex::Applicable deletes_for(const PlacedFile& data) const;
  const PlacedFile& delete_file(std::uint32_t index) const { return deletes_[index]; }
  const PruningCounts& counts() const { return counts_; }

 private:
  struct Chosen {
    std::vector<ScanTask> tasks;
    std::int64_t live_files = 0;
  };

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
  std::unordered_map<std::string, std::uint64_t> target_numbers_;
  std::map<std::pair<int, PartitionKey>, std::uint32_t> partition_numbers_;
  std::optional<DeleteIndex> index_;
};

/// For tasks whose data files are about to be read, in this order.
io::ReadAhead read_ahead(const Table& table, std::span<const ScanTask> tasks);

/// The only data file that these position deletes can be for, if the entry leaves no doubt.
std::optional<std::string_view> sole_target(const ContentFile& deletes);

}  // namespace icekeel::table
