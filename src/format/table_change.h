#pragma once

// A commit as plain values, named as the REST catalog names them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "format/metadata.h"

namespace icekeel::inline format {

struct AddSchema {
  Schema schema;
};
struct SetCurrentSchema {
  int schema_id = 0;
};
struct AddSpec {
  PartitionSpec spec;
};
struct SetDefaultSpec {
  int spec_id = 0;
};
struct AddSortOrder {
  SortOrder order;
};
struct SetDefaultSortOrder {
  int order_id = 0;
};
struct AddSnapshot {
  Snapshot snapshot;
};
struct SetSnapshotRef {
  std::string name;
  SnapshotRef ref;
};
struct RemoveSnapshotRef {
  std::string name;
};
/// Their statistics go with them, and the snapshot log up to the last entry for any of them.
struct RemoveSnapshots {
  std::vector<std::int64_t> snapshot_ids;
};
struct SetProperties {
  Properties updates;
};
struct RemoveProperties {
  std::vector<std::string> removals;
};

/// In place of any that its snapshot has.
struct SetStatistics {
  StatisticsFile file;
};

/// It must be a commit's only update.
struct UpgradeFormatVersion {
  int format_version = 0;
  /// For a version 1 table that has none.
  std::string uuid;
};

using TableUpdate =
    std::variant<AddSchema, SetCurrentSchema, AddSpec, SetDefaultSpec, AddSortOrder, SetDefaultSortOrder,
                 AddSnapshot, SetSnapshotRef, RemoveSnapshotRef, RemoveSnapshots, SetProperties,
                 RemoveProperties, SetStatistics, UpgradeFormatVersion>;

/// What must still be true for a commit to land. One that is absent is not asserted.
struct TableRequirements {
  std::optional<std::string> table_uuid;
  /// Nothing, for a ref that must not exist.
  std::map<std::string, std::optional<std::int64_t>> ref_snapshot_ids;
  std::optional<int> last_assigned_field_id;
  std::optional<int> current_schema_id;
  std::optional<int> last_assigned_partition_id;
  std::optional<int> default_spec_id;
  std::optional<int> default_sort_order_id;
};

struct TableChange {
  /// The metadata file that it was worked out on. A catalog that can insist on this, does.
  std::string base_location;
  TableRequirements requirements;
  std::vector<TableUpdate> updates;
  std::int64_t timestamp_ms = 0;
};

/// A table's first version. Its schema, spec and order have their ids.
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

/// `now_ms`, or the latest time in `table` if our clock is behind. Java refuses logs that run backwards.
std::int64_t commit_time(const TableMetadata& table, std::int64_t now_ms);

// The highest in use. Some writers leave the table's own counters behind.
int highest_field_id(const TableMetadata& table);
int highest_partition_field_id(const TableMetadata& table);
std::int64_t highest_sequence_number(const TableMetadata& table);

}  // namespace icekeel::inline format
