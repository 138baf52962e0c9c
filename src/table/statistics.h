#pragma once

// Which table and partition statistics a snapshot has, and what has changed since they were computed. All of
// it comes from the metadata file.

#include <optional>
#include <vector>

#include "format/metadata.h"

namespace icekeel::table {

/// The summary key of a `delete --erase`. No sketch is extended across such a commit, since a sketch holds
/// the hashes of values.
constexpr const char* erased_summary_key = "icekeel.erased";
/// The blob property that counts the deleted rows which a sketch may still include.
constexpr const char* rows_removed_key = "icekeel.rows-removed";

/// The statistics that a table has, as seen from one snapshot. It points into the metadata.
struct StatisticsState {
  /// The columns of the current schema that have sketches, for this snapshot or for another.
  std::vector<int> field_ids;
  bool has_partition_statistics = false;
  /// Whether they are registered for this very snapshot. Spark uses no others.
  bool are_sketches_current = false;
  bool are_partitions_current = false;

  /// The nearest ancestor's sketches, if the files added since can extend them.
  const StatisticsFile* extensible = nullptr;
  /// The commits since those, without the ones that only rewrote files.
  std::vector<const Snapshot*> commits;
  /// These two are by the summaries, and absent if one does not say.
  std::optional<std::int64_t> bytes_added = 0;
  /// It counts from when the sketches were last computed from every row.
  std::optional<std::int64_t> rows_removed = 0;
  /// `rows_removed` over the rows that the snapshot stores; infinite if unknown.
  double removed_share = 0;
};

StatisticsState statistics_at(const TableMetadata& table, const Snapshot& snapshot);

/// Which statistics to compute.
struct StatisticsRequest {
  /// The columns to sketch.
  std::vector<int> field_ids;
  bool has_partitions = false;
  /// A sketch cannot forget a value. Once it may include more than this share of deleted rows, it is
  /// computed anew.
  double max_removed_share = 0;
};

/// Whether a column's values have a single-value form to sketch.
bool can_sketch(const Column& column);

/// Whether any of the table's specs has a partition field.
bool has_partitions(const TableMetadata& table);

}  // namespace icekeel::table
