#include "catalog/glue/glue_definition.h"

#include <algorithm>
#include <set>

#include "base/json/access.h"
#include "base/text.h"
#include "catalog/glue/glue_client.h"
#include "catalog/pointer/metastore.h"
#include "format/table_properties.h"

namespace icekeel::catalog {
namespace {

constexpr const char* field_id_parameter = "iceberg.field.id";

Json& object_at(Json& json, const char* key) {
  Json& member = json[key];
  if (!member.is_object()) member = Json::object();
  return member;
}

/// Matches by field id, so that a comment follows its column through a rename. Some writers record no ids.
Json old_column(const Json& columns, const Field& field) {
  for (const Json& column : columns) {
    const std::string id = text_or_empty(member_or_null(column, "Parameters"), field_id_parameter);
    if (id.empty() ? lowercase(text_or_empty(column, "Name")) == lowercase(field.name)
                   : id == std::to_string(field.id))
      return column.is_object() ? column : Json::object();
  }
  return Json::object();
}

bool had_doc(const TableMetadata* base, int field_id) {
  return base != nullptr && std::ranges::any_of(base->current_schema().fields, [&](const Field& field) {
           return field.id == field_id && !field.doc.value_or("").empty();
         });
}

/// The current columns, then those of earlier schemas, as Java lists them: Lake Formation's grants name
/// columns, and time travel reads the old ones.
Json columns_of(const TableMetadata& metadata, const TableMetadata* base, const Json& old_columns) {
  Json columns = Json::array();
  std::set<std::string> names;
  const auto add_schema = [&](const Schema& schema, bool is_current) {
    for (const Field& field : schema.fields) {
      if (!names.insert(lowercase(field.name)).second) continue;
      Json column = old_column(old_columns, field);
      column["Name"] = field.name;
      column["Type"] = hive_type(field.type);
      // A comment that was entered in Glue exists nowhere else.
      if (had_doc(base, field.id)) column.erase("Comment");
      if (!field.doc.value_or("").empty()) column["Comment"] = metastore_comment(*field.doc);
      Json& parameters = object_at(column, "Parameters");
      parameters[field_id_parameter] = std::to_string(field.id);
      parameters["iceberg.field.optional"] = field.required ? "false" : "true";
      parameters["iceberg.field.current"] = is_current ? "true" : "false";
      columns.push_back(std::move(column));
    }
  };
  add_schema(metadata.current_schema(), true);
  for (const Schema& schema : metadata.schemas) add_schema(schema, false);
  return columns;
}

void describe_version(Json& input, const TableMetadata& metadata, const TableMetadata* base,
                      bool has_new_schema) {
  const auto comment = table_property::comment.find(metadata.properties);
  if (comment && (base == nullptr || comment != table_property::comment.find(base->properties)))
    input["Description"] = std::string(*comment);
  if (!has_new_schema) return;
  Json& storage = object_at(input, "StorageDescriptor");
  Json columns = columns_of(metadata, base, list_or_empty(storage, "Columns"));
  storage["Columns"] = std::move(columns);
  storage["Location"] = metadata.location;
}

}  // namespace

CatalogEntry glue_entry(const std::string& database, const Json& table) {
  CatalogEntry entry = metastore_entry({{database}, text_or_empty(table, "Name")},
                                       text_or_empty(table, "TableType"), glue_parameters(table));
  if (!entry.foreign_kind.empty() && member_or_null(table, "TargetTable").is_object())
    entry.foreign_kind = "resource link";
  return entry;
}

Json glue_table_input(const Json& table) {
  Json input = Json::object();
  // "ViewDefinition" has a different shape as input, and no Iceberg table has one.
  for (const char* key : {"Name", "Description", "Owner", "LastAccessTime", "LastAnalyzedTime", "Retention",
                          "StorageDescriptor", "PartitionKeys", "ViewOriginalText", "ViewExpandedText",
                          "TableType", "Parameters", "TargetTable"}) {
    if (const Json& member = member_or_null(table, key); !member.is_null()) input[key] = member;
  }
  object_at(input, "Parameters");
  return input;
}

Json swapped_glue_table(const Json& table, const PointerSwap& change) {
  Json input = glue_table_input(table);
  input["Parameters"][pointer_parameter] = change.to.location;
  if (!change.from.empty()) input["Parameters"][previous_pointer_parameter] = change.from;
  describe_version(input, change.to.metadata, change.base, change.changes_schema());
  return input;
}

HivePartition glue_partition(const Json& partition) {
  return {has_member(partition, "Values") ? texts_at(partition, "Values") : std::vector<std::string>(),
          text_at_path(partition, "/StorageDescriptor/Location"),
          text_at_path(partition, "/StorageDescriptor/InputFormat")};
}

HiveTable glue_hive_table(const Json& table) {
  const auto columns_in = [](const Json& list) {
    std::vector<HiveColumn> columns;
    for (const Json& column : list)
      columns.push_back(
          {text_or_empty(column, "Name"), text_or_empty(column, "Type"), text_or_empty(column, "Comment")});
    return columns;
  };
  const Json& storage = member_or_null(table, "StorageDescriptor");
  HiveTable hive{text_or_empty(storage, "Location"), columns_in(list_or_empty(storage, "Columns")),
                 columns_in(list_or_empty(table, "PartitionKeys")), glue_parameters(table)};
  hive.parameters.merge(glue_parameters(member_or_null(storage, "SerdeInfo")));
  if (hive.partition_columns.empty()) hive.partitions.push_back(glue_partition(table));
  return hive;
}

Json new_glue_table(const std::string& name, const MetadataFile& file) {
  Json input = {{"Name", name},
                {"TableType", "EXTERNAL_TABLE"},
                {"Parameters", {{marker_parameter, "ICEBERG"}, {pointer_parameter, file.location}}}};
  describe_version(input, file.metadata, nullptr, /*has_new_schema=*/true);
  return input;
}

}  // namespace icekeel::catalog
