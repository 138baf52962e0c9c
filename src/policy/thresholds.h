#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/json/fwd.h"
#include "base/properties.h"

namespace icekeel::policy {

/// The numeric thresholds of the diagnosis rules and the planners. docs/diagnosis/findings.md explains each.
struct Thresholds {
  std::int64_t small_file_bytes = 0;
  std::int64_t target_file_bytes = 0;
  std::int64_t min_input_files = 0;
  std::int64_t max_group_bytes = 0;
  double delete_ratio = 0;
  /// A data file with this many delete files is compacted. Zero turns that off.
  std::int64_t delete_file_count = 0;
  std::int64_t target_delete_file_bytes = 0;
  std::int64_t target_manifest_bytes = 0;
  std::int64_t excess_manifests = 0;
  std::int64_t merge_manifests_count = 0;
  double manifest_scatter = 0;
  std::int64_t many_partitions = 0;
  std::int64_t large_partition_files = 0;
  double skew = 0;
  std::int64_t split_bytes = 0;
  std::int64_t trickle_commits = 0;
  std::int64_t stale_after_ms = 0;
  double missing_statistics_share = 0;
  std::int64_t large_metadata_bytes = 0;
  std::int64_t metadata_log_entries = 0;
  std::int64_t expirable_snapshots = 0;
  double reclaimable_share = 0;
  /// Zero lets expiry remove the snapshot that a Flink job would resume from.
  std::int64_t keep_flink_checkpoint = 0;
  /// A streaming writer that has been idle for this long is assumed to have stopped permanently. Zero means
  /// never.
  std::int64_t forget_writers_ms = 0;

  /// Sketches are computed anew once they may include more than this share of deleted rows.
  double stale_statistics_share = 0;
  std::int64_t cursor_lag_ms = 0;

  /// Spark rewrites files outside this range.
  std::int64_t min_file_bytes() const { return target_file_bytes / 4 * 3; }
  std::int64_t max_file_bytes() const { return target_file_bytes + (target_file_bytes / 5 * 4); }
  /// Files below this size are reported as small. It follows the target size, so a table with a small target
  /// gets no finding.
  std::int64_t too_small_bytes() const { return std::min(small_file_bytes, min_file_bytes()); }
};

/// A table property whose value cannot be used.
struct BadProperty {
  std::string key;
  std::string value;
  std::string expected;
};

/// Each threshold comes from the first of: `overrides`; the table property `icekeel.<name>`; the
/// corresponding Iceberg property; its default. Invalid table properties are ignored, and added to `bad`.
Thresholds resolve_thresholds(const Properties& table_properties, const Properties& overrides,
                              std::vector<BadProperty>& bad);

/// Throws a usage error for an unknown threshold or an invalid value.
void check_threshold_overrides(const Properties& overrides, std::string_view flag = "--threshold");

/// The overrides that resolve to exactly these thresholds on any table.
Properties to_overrides(const Thresholds& thresholds);

/// An object keyed by threshold name.
Json to_json(const Thresholds& thresholds);

}  // namespace icekeel::policy
