#include "catalog/hive/hive_definition.h"

#include <algorithm>
#include <array>
#include <limits>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "catalog/pointer/metastore.h"
#include "format/table_properties.h"

namespace icekeel::catalog {
namespace {

// The ids of fields, from hive_metastore.thrift.
namespace table_field {
constexpr int name = 1, database = 2, owner = 3, created = 4, accessed = 5, retention = 6, storage = 7,
              partition_keys = 8, parameters = 9, type = 12;
}
namespace storage_field {
constexpr int columns = 1, location = 2, input_format = 3, output_format = 4, serde = 7;
}
namespace partition_field {
constexpr int values = 1, storage = 6;
}
namespace column_field {
constexpr int name = 1, type = 2, comment = 3;
}

constexpr std::string_view external_table = "EXTERNAL_TABLE";
/// The longest parameter value that the metastore's database holds before Hive 2.3.
constexpr std::size_t max_parameter = 4000;

/// An unchanged column keeps its entry, however its writer formatted the type, because the metastore would
/// reject a different format as a type change.
ThriftValue column_of(const Field& field, const TableMetadata* base, const ThriftValue& old_columns,
                      const HiveDialect& dialect) {
  const auto before = base != nullptr ? find_column(base->current_schema(), field.id) : std::nullopt;
  const auto old = std::ranges::find_if(old_columns.items, [&](const ThriftValue& column) {
    return lowercase(column.field(column_field::name).text) ==
           lowercase(before ? before->field->name : field.name);
  });
  ThriftValue column = old == old_columns.items.end() ? ThriftValue() : *old;
  if (column.is_absent() || !before || to_string(before->field->type) != to_string(field.type)) {
    column.set(column_field::type,
               thrift_string(
                   hive_type(field.type, dialect.is_hive2 ? "timestamp" : "timestamp with local time zone")));
  }
  column.set(column_field::name, thrift_string(field.name));
  if (field.doc || (before && before->field->doc))
    column.set(column_field::comment,
               field.doc ? thrift_string(metastore_comment(*field.doc)) : ThriftValue());
  return column;
}

void describe_columns(ThriftValue& table, const TableMetadata& metadata, const TableMetadata* base,
                      const HiveDialect& dialect) {
  ThriftValue storage = table.field(table_field::storage);
  std::vector<ThriftValue> columns;
  for (const Field& field : metadata.current_schema().fields)
    columns.push_back(column_of(field, base, storage.field(storage_field::columns), dialect));
  storage.set(storage_field::columns, thrift_list(ThriftType::structure, std::move(columns)));
  storage.set(storage_field::location, thrift_string(metadata.location));
  table.set(table_field::storage, std::move(storage));
}

/// Other writers copy the table's properties into its parameters, where Hive reads them.
void mirror_properties(Properties& parameters, const Properties& before, const Properties& after) {
  constexpr std::array<std::string_view, 5> reserved = {pointer_parameter, previous_pointer_parameter,
                                                        marker_parameter, "EXTERNAL", "storage_handler"};
  for (const auto& [key, value] : before) {
    if (!after.contains(key) && !std::ranges::contains(reserved, key)) parameters.erase(key);
  }
  for (const auto& [key, value] : after) {
    if (find_property(before, key) == value || std::ranges::contains(reserved, key)) continue;
    parameters.erase(key);
    if (value.size() <= max_parameter) parameters[key] = value;
    // Otherwise a DROP TABLE in Hive would delete files that another table shares.
    if (key == table_property::gc_enabled.key && lowercase(value) == "false")
      parameters["external.table.purge"] = "false";
  }
}

void describe_snapshot(Properties& parameters, const TableMetadata& metadata) {
  for (const char* key : {"current-snapshot-id", "current-snapshot-timestamp-ms", "current-snapshot-summary",
                          "COLUMN_STATS_ACCURATE"})
    parameters.erase(key);
  parameters["snapshot-count"] = std::to_string(metadata.snapshots.size());
  const Snapshot* head = metadata.current_snapshot();
  if (head == nullptr) return;
  parameters["current-snapshot-id"] = *metadata.id_text(head->id);
  parameters["current-snapshot-timestamp-ms"] = std::to_string(head->timestamp_ms);
  if (std::string summary = to_text(Json(head->summary)); summary.size() <= max_parameter)
    parameters["current-snapshot-summary"] = std::move(summary);
  for (const auto& [key, total] :
       {std::pair("numFiles", "total-data-files"), std::pair("numRows", "total-records"),
        std::pair("totalSize", "total-files-size")}) {
    if (const auto count = head->summary_count(total)) parameters[key] = std::to_string(*count);
  }
}

void describe_version(Properties& parameters, const MetadataFile& file, const TableMetadata* base) {
  mirror_properties(parameters, base != nullptr ? base->properties : Properties(), file.metadata.properties);
  describe_snapshot(parameters, file.metadata);
  if (file.metadata.uuid) parameters["uuid"] = *file.metadata.uuid;
  parameters[pointer_parameter] = file.location;
}

}  // namespace

Properties hive_parameters(const ThriftValue& table) {
  return table.field(table_field::parameters).to_properties();
}

CatalogEntry hive_entry(const std::string& database, const ThriftValue& table) {
  return metastore_entry({{database}, table.field(table_field::name).text},
                         table.field(table_field::type).text, hive_parameters(table));
}

HiveTable describe_hive_table(const ThriftValue& table) {
  constexpr int serde_parameters = 3;
  const auto columns_in = [](const ThriftValue& list) {
    std::vector<HiveColumn> columns;
    columns.reserve(list.items.size());
    for (const ThriftValue& column : list.items) {
      columns.push_back({column.field(column_field::name).text, column.field(column_field::type).text,
                         column.field(column_field::comment).text});
    }
    return columns;
  };
  const ThriftValue& storage = table.field(table_field::storage);
  HiveTable hive{storage.field(storage_field::location).text,
                 columns_in(storage.field(storage_field::columns)),
                 columns_in(table.field(table_field::partition_keys)), hive_parameters(table)};
  hive.parameters.merge(storage.field(storage_field::serde).field(serde_parameters).to_properties());
  if (hive.partition_columns.empty())
    hive.partitions.push_back({{}, hive.location, storage.field(storage_field::input_format).text});
  return hive;
}

HivePartition describe_hive_partition(const ThriftValue& partition) {
  const ThriftValue& storage = partition.field(partition_field::storage);
  return {{std::from_range,
           partition.field(partition_field::values).items | std::views::transform(&ThriftValue::text)},
          storage.field(storage_field::location).text,
          storage.field(storage_field::input_format).text};
}

ThriftValue swapped_hive_table(ThriftValue table, const PointerSwap& change, const HiveDialect& dialect) {
  const TableMetadata& metadata = change.to.metadata;
  Properties parameters = hive_parameters(table);
  describe_version(parameters, change.to, change.base);
  if (!change.from.empty()) parameters[previous_pointer_parameter] = change.from;
  // Java writes these only for display, and restores them at its next commit.
  if (change.changes_schema()) parameters.erase("current-schema");
  if (change.base == nullptr || change.base->default_spec_id != metadata.default_spec_id)
    parameters.erase("default-partition-spec");
  if (change.base == nullptr || change.base->default_sort_order_id != metadata.default_sort_order_id)
    parameters.erase("default-sort-order");
  table.set(table_field::parameters, thrift_map(parameters));
  if (change.changes_schema()) describe_columns(table, metadata, change.base, dialect);
  return table;
}

ThriftValue renamed_hive_table(ThriftValue table, const TableId& to) {
  const Properties parameters = hive_parameters(table);
  const auto is_true = [&](std::string_view key) {
    return lowercase(find_property(parameters, key).value_or("")) == "true";
  };
  if (table.field(table_field::type).text != external_table || !is_true("EXTERNAL") ||
      is_true("TRANSLATED_TO_EXTERNAL")) {
    throw Error(
        ErrorKind::unsupported,
        "the Hive Metastore manages this table's folder, and would move it from where the metadata says",
        "`icekeel drop` it, and `icekeel register` it under the new name.");
  }
  table.set(table_field::database, thrift_string(to.ns.front()));
  table.set(table_field::name, thrift_string(to.name));
  return table;
}

ThriftValue new_hive_table(const TableId& id, const MetadataFile& file, const HiveDialect& dialect) {
  Properties parameters = {
      {"EXTERNAL", "TRUE"}, {marker_parameter, "ICEBERG"}, {"DO_NOT_UPDATE_STATS", "true"}};
  describe_version(parameters, file, nullptr);
  const ThriftValue now = thrift_number(ThriftType::int32, file.metadata.last_updated_ms / 1000);
  // The classes that Iceberg's writers name for a table that Hive itself need not read.
  const ThriftValue serde = thrift_struct(
      {{2, thrift_string("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe")}, {3, thrift_map({})}});
  const ThriftValue storage = thrift_struct(
      {{storage_field::input_format, thrift_string("org.apache.hadoop.mapred.FileInputFormat")},
       {storage_field::output_format, thrift_string("org.apache.hadoop.mapred.FileOutputFormat")},
       {storage_field::serde, serde}});
  ThriftValue table = thrift_struct(
      {{table_field::name, thrift_string(id.name)},
       {table_field::database, thrift_string(id.ns.front())},
       {table_field::owner, thrift_string(dialect.owner)},
       {table_field::created, now},
       {table_field::accessed, now},
       {table_field::retention, thrift_number(ThriftType::int32, std::numeric_limits<std::int32_t>::max())},
       {table_field::storage, storage},
       {table_field::partition_keys, thrift_list(ThriftType::structure, {})},
       {table_field::parameters, thrift_map(parameters)},
       {table_field::type, thrift_string(std::string(external_table))}});
  describe_columns(table, file.metadata, nullptr, dialect);
  return table;
}

}  // namespace icekeel::catalog
