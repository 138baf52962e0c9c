#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/properties.h"
#include "format/partition.h"
#include "format/values/types.h"

namespace icekeel::inline format {

constexpr int newest_format_version = 3;
constexpr int first_partition_field_id = 1000;
constexpr std::string_view main_branch = "main";

/// One field of a sort order.
struct SortField {
  Transform transform;
  std::vector<int> source_ids;
  bool descending = false;
  bool nulls_first = true;
};

/// A sort order. With no fields, it is the unsorted order.
struct SortOrder {
  int id = 0;
  std::vector<SortField> fields;
};

/// The `operation` in a snapshot summary.
enum class Operation : std::uint8_t { append, replace, overwrite, remove };

/// The spec's name: `remove` is "delete".
std::string_view to_string(Operation operation);

/// The summary key that records the expired parent of a snapshot whose parent id was removed. Java validates
/// a Flink sink's deletion vector against the whole history, and fails the job if the oldest snapshot has a
/// parent.
constexpr const char* expired_parent_key = "icekeel.expired-parent-id";

/// A snapshot: the state of a table after one commit.
struct Snapshot {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  /// Empty when a version 1 snapshot names its manifests in `inline_manifests`.
  std::string manifest_list;
  std::vector<std::string> inline_manifests;
  /// A missing or unknown operation is read as an overwrite, which guarantees the least.
  Operation operation = Operation::overwrite;
  /// The summary as written, including "operation" if present. Its totals are often wrong, so count from the
  /// manifests.
  Properties summary;
  std::optional<int> schema_id;
  std::optional<std::int64_t> first_row_id;
  std::optional<std::int64_t> added_rows;
  std::optional<std::string> key_id;

  /// Nothing unless the summary has a plausible count under `key`.
  std::optional<std::int64_t> summary_count(std::string_view key) const;
};

/// A branch or tag, with its retention settings.
struct SnapshotRef {
  std::int64_t snapshot_id = 0;
  bool is_branch = true;
  std::optional<std::int64_t> min_snapshots_to_keep;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> max_ref_age_ms;

  std::string_view type() const { return is_branch ? "branch" : "tag"; }
  bool operator==(const SnapshotRef&) const = default;
};

/// An entry of `snapshot-log`: when a snapshot became current.
struct SnapshotLogEntry {
  std::int64_t timestamp_ms = 0;
  std::int64_t snapshot_id = 0;
};

/// An entry of `metadata-log`: an earlier metadata file.
struct MetadataLogEntry {
  std::int64_t timestamp_ms = 0;
  std::string file;
};

/// A file of table or partition statistics.
struct StatisticsFile {
  std::int64_t snapshot_id = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  /// The file's whole JSON entry in the table metadata, including its blob metadata.
  std::string json;
};

/// The contents of a metadata file, with the gaps that version 1 allows filled in.
///
/// The parser guarantees that the current schema, the default spec and the current snapshot exist, that
/// snapshot ids are distinct, and that `refs` has `main` exactly when there is a current snapshot.
struct TableMetadata {
  int format_version = 0;
  std::optional<std::string> uuid;
  std::string location;
  std::int64_t last_sequence_number = 0;
  std::int64_t last_updated_ms = 0;
  int last_column_id = 0;
  int last_partition_id = 0;
  std::optional<std::int64_t> next_row_id;

  std::vector<Schema> schemas;
  int current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  int default_spec_id = 0;
  std::vector<SortOrder> sort_orders;
  int default_sort_order_id = 0;
  Properties properties;

  std::optional<std::int64_t> current_snapshot_id;
  std::vector<Snapshot> snapshots;
  /// Where each snapshot is in `snapshots`, by id.
  std::unordered_map<std::int64_t, std::uint32_t> snapshot_positions;
  std::map<std::string, SnapshotRef, std::less<>> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  bool has_encryption_keys = false;
  /// Some writers use all 64 bits for a snapshot id, against the spec. Such ids are stored here as negative
  /// numbers.
  bool has_unsigned_ids = false;

  const Schema& current_schema() const;
  const PartitionSpec& default_spec() const;

  // Each of these is null when there is none.
  const Schema* find_schema(int id) const;
  const PartitionSpec* find_spec(int id) const;
  const SortOrder* find_sort_order(int id) const;
  const Snapshot* find_snapshot(std::optional<std::int64_t> id) const;
  const Snapshot* current_snapshot() const { return find_snapshot(current_snapshot_id); }

  /// A snapshot id as it is written. Ids are always shown as text, because they overflow a double.
  std::optional<std::string> id_text(std::optional<std::int64_t> id) const;

  /// `snapshot` must be one of `snapshots`.
  std::uint32_t position_of(const Snapshot& snapshot) const {
    return static_cast<std::uint32_t>(&snapshot - snapshots.data());
  }
};

/// Fills in the source columns and types of `specs` from the table's schemas.
void bind_specs(std::span<PartitionSpec> specs, const TableMetadata& metadata);

/// Whether rows of `schema` can be put in this order. Its columns may have been dropped.
bool can_sort_by(const SortOrder& order, const Schema& schema);

/// "ts DESC NULLS LAST, bucket(4, id) ASC NULLS FIRST", or "unsorted".
std::string describe(const SortOrder& order, const Schema& schema);

}  // namespace icekeel::inline format
