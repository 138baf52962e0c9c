#pragma once

// A commit as plain values: the updates and requirements of the REST catalog spec, under the same names.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "format/metadata.h"

namespace icekeel::inline format {

/// The `add-schema` update.
struct AddSchema {
  Schema schema;
};
/// The `set-current-schema` update.
struct SetCurrentSchema {
  int schema_id = 0;
};
/// The `add-spec` update.
struct AddSpec {
  PartitionSpec spec;
};
/// The `set-default-spec` update.
struct SetDefaultSpec {
  int spec_id = 0;
};
/// The `add-sort-order` update.
struct AddSortOrder {
  SortOrder order;
};
/// The `set-default-sort-order` update.
struct SetDefaultSortOrder {
  int order_id = 0;
};
/// The `add-snapshot` update.
struct AddSnapshot {
  Snapshot snapshot;
};
/// The `set-snapshot-ref` update.
struct SetSnapshotRef {
  std::string name;
  SnapshotRef ref;
};
/// The `remove-snapshot-ref` update.
struct RemoveSnapshotRef {
  std::string name;
};
/// The `remove-snapshots` update. It also removes the snapshots' statistics files from the metadata, and the
/// snapshot log up to the last entry for any of the snapshots.
struct RemoveSnapshots {
  std::vector<std::int64_t> snapshot_ids;
};
/// The `set-properties` update.
struct SetProperties {
  Properties updates;
};
/// The `remove-properties` update.
struct RemoveProperties {
  std::vector<std::string> removals;
};

/// The `set-statistics` update. It replaces any statistics file that the snapshot has.
struct SetStatistics {
  StatisticsFile file;
};

/// The `set-partition-statistics` update. It replaces any such file that the snapshot has.
struct SetPartitionStatistics {
  StatisticsFile file;
};

/// The `remove-schemas` update.
struct RemoveSchemas {
  std::vector<int> schema_ids;
};

/// The `remove-partition-specs` update.
struct RemoveSpecs {
  std::vector<int> spec_ids;
};

/// The `upgrade-format-version` update. It must be the only update in its commit.
struct UpgradeFormatVersion {
  int format_version = 0;
  /// The UUID to assign to a version 1 table that has none.
  std::string uuid;
};

using TableUpdate = std::variant<AddSchema, SetCurrentSchema, AddSpec, SetDefaultSpec, AddSortOrder,
                                 SetDefaultSortOrder, AddSnapshot, SetSnapshotRef, RemoveSnapshotRef,
                                 RemoveSnapshots, SetProperties, RemoveProperties, SetStatistics,
                                 SetPartitionStatistics, RemoveSchemas, RemoveSpecs, UpgradeFormatVersion>;

/// The requirements that must still hold for a commit to succeed. An absent requirement is not asserted.
struct TableRequirements {
  std::optional<std::string> table_uuid;
  /// An empty value asserts that the ref does not exist.
  std::map<std::string, std::optional<std::int64_t>> ref_snapshot_ids;
  std::optional<int> last_assigned_field_id;
  std::optional<int> current_schema_id;
  std::optional<int> last_assigned_partition_id;
  std::optional<int> default_spec_id;
  std::optional<int> default_sort_order_id;
};

/// One commit: its requirements and updates.
struct TableChange {
  /// The metadata file that the change is based on. A catalog that can require this file to be current does
  /// so.
  std::string base_location;
  TableRequirements requirements;
  std::vector<TableUpdate> updates;
  std::int64_t timestamp_ms = 0;
};

/// The definition of a new table. Its schema, spec and sort order already have their ids.
struct NewTable {
  int format_version = 2;
  std::string uuid;
  std::string location;
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
  Properties properties;
  std::int64_t timestamp_ms = 0;
};

/// Everything in `base` that `updates` depend on.
TableRequirements requirements_for(const TableMetadata& base, std::span<const TableUpdate> updates);
/// Says which requirement `table` does not meet, if any.
std::optional<std::string> find_unmet(const TableRequirements& requirements, const TableMetadata& table);

/// Whether `table` shows that `updates` were applied: it has their snapshot or, if they add none, their
/// effects.
bool took_effect(std::span<const TableUpdate> updates, const TableMetadata& table);

/// Returns `now_ms`, or the latest timestamp in `table` if our clock is behind. Java rejects logs that go
/// back in time.
std::int64_t commit_time(const TableMetadata& table, std::int64_t now_ms);

// These return the highest value in use, since some writers do not advance the table's own counters.
int highest_field_id(const TableMetadata& table);
int highest_partition_field_id(const TableMetadata& table);
std::int64_t highest_sequence_number(const TableMetadata& table);

}  // namespace icekeel::inline format
