#pragma once

// A diagnosis is a plain value. Front ends only render its figures, and compute none.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/writers.h"
#include "diagnosis/finding.h"
#include "plan/planners/compact.h"
#include "plan/planners/expire.h"
#include "plan/planners/repartition.h"
#include "table/history/cursors.h"

namespace icekeel::diagnosis {

/// The headline counts and sizes of a table.
struct Inventory {
  std::int64_t snapshots = 0;
  std::int64_t manifests = 0;
  /// The partitions that have a live data file.
  std::int64_t partitions = 0;
  /// The record count includes deleted rows that are still stored.
  table::Tally data;
  std::int64_t small_files = 0;
  std::int64_t files_without_row_count = 0;
  std::optional<std::int64_t> smallest_file_bytes;
  std::optional<std::int64_t> mean_file_bytes;
  std::optional<std::int64_t> largest_file_bytes;
  analysis::DeleteTallies deletes;
};

/// One bucket of the histogram of data file sizes.
struct SizeBucket {
  /// The exclusive upper limit. Absent for the last bucket.
  std::optional<std::int64_t> below_bytes;
  table::Tally data;
};

/// The skew of a table's partitions, and which need compaction. Every section refers to a partition by its
/// index in `Diagnosis::partition_table`.
struct PartitionsSection {
  std::optional<double> skew_cv;
  std::optional<double> hot_share;
  /// The partitions with data, most rows first.
  std::vector<std::uint32_t> by_rows;
  /// The partitions to compact, largest gain first.
  std::vector<plan::PartitionCompaction> flagged;
  std::optional<plan::Repartition> repartition;
};

/// How well the data files follow the table's sort order or layout.
struct ClusteringSection {
  std::string order;
  /// The order is a layout, which compaction keeps.
  bool is_layout = false;
  /// The number of files in its partition that cover a file's start, itself included. One is best.
  double mean_depth = 0;
  std::int64_t max_depth = 0;
  std::int64_t overlapping_files = 0;
};

/// The table's commit history, and the writers behind it.
struct CommitsSection {
  /// Oldest first, up to the analyzed snapshot.
  std::vector<analysis::Commit> timeline;
  /// Covers only the commits that changed rows.
  analysis::Cadence cadence;
  /// Most live small files first.
  std::vector<analysis::WriterProfile> writers;
  /// When the rows of the analyzed snapshot last changed. Maintenance commits do not count.
  std::optional<std::int64_t> last_changed_ms;
};

/// The table's delete files, and their cost to readers.
struct DeletesSection {
  analysis::DeleteTallies all;
  analysis::DeleteTallies dangling;
  std::optional<double> files_per_data_file;
  /// Delete records per stored row. Deletes can repeat, dangle or match many rows, so this is only a guide.
  std::optional<double> records_per_row;
  /// Stored rows less the position deletes that apply. Unknown while any equality delete applies.
  std::optional<std::int64_t> estimated_live_rows;
  /// Most delete files first.
  std::vector<std::uint32_t> worst_partitions;
};

/// The number, size and clustering of the table's manifests, and the size of its metadata files.
struct ManifestsSection {
  std::int64_t data_manifests = 0;
  std::int64_t delete_manifests = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> smallest_bytes;
  std::optional<std::int64_t> mean_bytes;
  std::optional<std::int64_t> largest_bytes;
  std::optional<double> files_per_manifest;
  std::optional<double> partitions_per_manifest;
  /// One is best: a query for a partition then needs one manifest.
  std::optional<double> manifests_per_partition;
  std::int64_t metadata_bytes = 0;
  std::int64_t metadata_log_entries = 0;
  std::int64_t metadata_log_bytes = 0;
  std::int64_t files_without_statistics = 0;
};

/// What an expiry of the snapshots older than one age would remove.
struct ExpiryAtAge {
  std::int64_t older_than_age_ms = 0;
  std::int64_t snapshots_removed = 0;
  std::optional<std::int64_t> bytes_freed;
};

/// A tag or branch other than `main`, and the storage that it retains.
struct Pin {
  std::string name;
  std::string type;
  std::string snapshot_id;
  /// The size of the old files that the ref keeps through any expiry.
  std::optional<std::int64_t> held_bytes;
  /// How much more the table's retention would free if only this ref were dropped.
  std::optional<std::int64_t> freed_if_dropped_bytes;
};

/// The table's storage, split into current and old files. "Current" means the head of `main`. Sizes are
/// unknown if part of the history cannot be read.
struct StorageSection {
  table::Tally current_content;
  table::Tally current_metadata;
  /// The files that only other snapshots reference.
  std::optional<plan::Freed> old;
  policy::Retention retention;
  /// The expiry under `retention`; absent if expiry is forbidden.
  std::optional<plan::Expiry> expiry;
  std::vector<ExpiryAtAge> expiry_by_age;
  /// Most bytes first.
  std::vector<Pin> pins;
  /// How much more the retention would free if all of `pins` were dropped.
  std::optional<std::int64_t> pinned_bytes;
  /// Files that no snapshot holds, and that wait to be purged. Absent if the quarantine cannot be read.
  std::optional<table::QuarantineSummary> quarantine;
};

/// Everything that `doctor` reports about one table: its figures and its findings.
struct Diagnosis {
  table::TableName name;
  std::optional<std::string> uuid;
  std::string location;
  std::string metadata_location;
  int format_version = 0;
  std::optional<std::string> snapshot_id;
  std::map<int, PartitionSpec> specs;
  int default_spec_id = 0;
  std::vector<analysis::PartitionStats> partition_table;
  policy::Thresholds thresholds;

  Inventory inventory;
  std::vector<SizeBucket> file_sizes;
  PartitionsSection partitions;
  /// Absent unless the table has data files, and an order that their bounds can show.
  std::optional<ClusteringSection> clustering;
  CommitsSection commits;
  DeletesSection deletes;
  ManifestsSection manifests;
  StorageSection storage;
  std::vector<table::Cursor> cursors;
  /// Most severe first.
  std::vector<Finding> findings;

  /// "day=2026-01-31", or "(unpartitioned)".
  std::string partition_name(std::uint32_t partition) const;
};

/// `invocation` holds the options that a command must repeat to reach the same table.
Diagnosis diagnose(const analysis::TableAnalysis& analysis, const Invocation& invocation);

/// Orders tables worst first.
bool is_worse(const Diagnosis& a, const Diagnosis& b);

}  // namespace icekeel::diagnosis
