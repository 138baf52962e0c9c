#include "format/table_change.h"

#include <fmt/format.h>

#include <algorithm>

#include "format/json/json_writers.h"

namespace icekeel::inline format {
namespace {

std::optional<std::int64_t> head_of(const TableMetadata& table, std::string_view name) {
  const auto found = table.refs.find(name);
  return found == table.refs.end() ? std::nullopt : std::optional(found->second.snapshot_id);
}

struct IsInEffect {
  const TableMetadata& table;

  bool operator()(const AddSchema& add) const {
    const Schema* schema = table.find_schema(add.schema.id);
    return schema != nullptr && same_columns(*schema, add.schema);
  }
  bool operator()(const AddSpec& add) const {
    const PartitionSpec* spec = table.find_spec(add.spec.id);
    return spec != nullptr && same_fields(*spec, add.spec);
  }
  bool operator()(const AddSortOrder& add) const {
    const SortOrder* order = table.find_sort_order(add.order.id);
    return order != nullptr && same_fields(*order, add.order);
  }
  bool operator()(const SetCurrentSchema& set) const { return table.current_schema_id == set.schema_id; }
  bool operator()(const SetDefaultSpec& set) const { return table.default_spec_id == set.spec_id; }
  bool operator()(const SetDefaultSortOrder& set) const {
    return table.default_sort_order_id == set.order_id;
  }
  bool operator()(const AddSnapshot& add) const {
    const Snapshot* snapshot = table.find_snapshot(add.snapshot.id);
    return snapshot != nullptr && snapshot->manifest_list == add.snapshot.manifest_list;
  }
  bool operator()(const SetSnapshotRef& set) const {
    const auto found = table.refs.find(set.name);
    return found != table.refs.end() && found->second == set.ref;
  }
  bool operator()(const RemoveSnapshotRef& remove) const { return !table.refs.contains(remove.name); }
  bool operator()(const RemoveSnapshots& remove) const {
    return std::ranges::none_of(remove.snapshot_ids,
                                [&](std::int64_t id) { return table.find_snapshot(id) != nullptr; });
  }
  bool operator()(const SetProperties& set) const {
    return std::ranges::includes(table.properties, set.updates);
  }
  static bool lists(const std::vector<StatisticsFile>& files, const StatisticsFile& wanted) {
    return std::ranges::any_of(files, [&](const StatisticsFile& file) {
      return file.snapshot_id == wanted.snapshot_id && file.path == wanted.path;
    });
  }
  bool operator()(const SetStatistics& set) const { return lists(table.statistics, set.file); }
  bool operator()(const SetPartitionStatistics& set) const {
    return lists(table.partition_statistics, set.file);
  }
  bool operator()(const RemoveSchemas& remove) const {
    return std::ranges::none_of(remove.schema_ids, [&](int id) { return table.find_schema(id) != nullptr; });
  }
  bool operator()(const RemoveSpecs& remove) const {
    return std::ranges::none_of(remove.spec_ids, [&](int id) { return table.find_spec(id) != nullptr; });
  }
  bool operator()(const UpgradeFormatVersion& upgrade) const {
    return table.format_version >= upgrade.format_version;
  }
  bool operator()(const RemoveProperties& remove) const {
    return std::ranges::none_of(remove.removals,
                                [&](const std::string& key) { return table.properties.contains(key); });
  }
};

}  // namespace

TableRequirements requirements_for(const TableMetadata& base, std::span<const TableUpdate> updates) {
  TableRequirements requirements{.table_uuid = base.uuid};
  for (const TableUpdate& update : updates) {
    if (const auto* set = std::get_if<SetSnapshotRef>(&update)) {
      requirements.ref_snapshot_ids[set->name] = head_of(base, set->name);
    } else if (const auto* remove = std::get_if<RemoveSnapshotRef>(&update)) {
      requirements.ref_snapshot_ids[remove->name] = head_of(base, remove->name);
    } else if (std::holds_alternative<RemoveSnapshots>(update)) {
      // Another writer might move any ref onto a snapshot that is being removed.
      for (const auto& [name, ref] : base.refs) requirements.ref_snapshot_ids[name] = ref.snapshot_id;
    } else if (std::holds_alternative<RemoveSchemas>(update) || std::holds_alternative<RemoveSpecs>(update)) {
      // Another writer might start to use them, on any branch.
      for (const auto& [name, ref] : base.refs) requirements.ref_snapshot_ids[name] = ref.snapshot_id;
      requirements.current_schema_id = base.current_schema_id;
      requirements.default_spec_id = base.default_spec_id;
    } else if (std::holds_alternative<AddSchema>(update)) {
      requirements.last_assigned_field_id = base.last_column_id;
    } else if (std::holds_alternative<AddSpec>(update)) {
      requirements.last_assigned_partition_id = base.last_partition_id;
    } else if (std::holds_alternative<SetCurrentSchema>(update) ||
               std::holds_alternative<SetDefaultSpec>(update) ||
               std::holds_alternative<SetDefaultSortOrder>(update)) {
      // The schema, the spec and the sort order are each validated against the other two.
      requirements.current_schema_id = base.current_schema_id;
      requirements.default_spec_id = base.default_spec_id;
      requirements.default_sort_order_id = base.default_sort_order_id;
    }
  }
  return requirements;
}

std::optional<std::string> find_unmet(const TableRequirements& requirements, const TableMetadata& table) {
  const auto differs = [](std::optional<int> wanted, int actual) { return wanted && *wanted != actual; };
  if (requirements.table_uuid && requirements.table_uuid != table.uuid)
    return "the name now belongs to another table";
  for (const auto& [name, id] : requirements.ref_snapshot_ids) {
    if (head_of(table, name) != id) return fmt::format("another writer changed '{}'", name);
  }
  if (differs(requirements.last_assigned_field_id, table.last_column_id) ||
      differs(requirements.current_schema_id, table.current_schema_id))
    return "another writer changed the schema";
  if (differs(requirements.last_assigned_partition_id, table.last_partition_id) ||
      differs(requirements.default_spec_id, table.default_spec_id))
    return "another writer changed the partitioning";
  if (differs(requirements.default_sort_order_id, table.default_sort_order_id))
    return "another writer changed the sort order";
  return std::nullopt;
}

bool took_effect(std::span<const TableUpdate> updates, const TableMetadata& table) {
  const auto is_in_effect = [&](const TableUpdate& update) { return std::visit(IsInEffect{table}, update); };
  for (const TableUpdate& update : updates) {
    // The snapshot's branch may have advanced since.
    if (std::holds_alternative<AddSnapshot>(update)) return is_in_effect(update);
  }
  return std::ranges::all_of(updates, is_in_effect);
}

std::int64_t commit_time(const TableMetadata& table, std::int64_t now_ms) {
  now_ms = std::max(now_ms, table.last_updated_ms);
  for (const Snapshot& snapshot : table.snapshots) now_ms = std::max(now_ms, snapshot.timestamp_ms);
  for (const SnapshotLogEntry& entry : table.snapshot_log) now_ms = std::max(now_ms, entry.timestamp_ms);
  for (const MetadataLogEntry& entry : table.metadata_log) now_ms = std::max(now_ms, entry.timestamp_ms);
  return now_ms;
}

int highest_field_id(const TableMetadata& table) {
  int highest = table.last_column_id;
  for (const Schema& schema : table.schemas) {
    for (const Column& column : all_columns(schema)) highest = std::max(highest, column.field->id);
  }
  return highest;
}

int highest_partition_field_id(const TableMetadata& table) {
  int highest = std::max(table.last_partition_id, first_partition_field_id - 1);
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) highest = std::max(highest, field.id);
  }
  return highest;
}

std::int64_t highest_sequence_number(const TableMetadata& table) {
  std::int64_t highest = table.last_sequence_number;
  for (const Snapshot& snapshot : table.snapshots) highest = std::max(highest, snapshot.sequence_number);
  return highest;
}

}  // namespace icekeel::inline format
