#include "edit/adopt/hive_columns.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"
#include "edit/alter/name_mapping.h"
#include "edit/load/in_place.h"
#include "format/table_properties.h"
#include "format/values/value_text.h"
#include "rows/read/mapping.h"
#include "rows/read/stored_file.h"

namespace icekeel::edit {
namespace {

StoredSchema read_schema(const input::InputSource& source) {
  const auto file = source.open();
  const std::string magic = rows::read_range(*file, 0, std::min<std::int64_t>(file->size(), 3));
  if (magic == "ORC") return {"ORC", rows::orc_columns(file), source.name};
  if (magic == "Obj") return {"AVRO", rows::avro_columns(file), source.name};
  if (magic != "PAR") fail_invalid("the file is not Parquet, ORC or Avro");
  StoredSchema schema{"PARQUET", rows::parquet_columns(file), source.name};
  check_parquet_in_place(source, schema.columns);
  return schema;
}

std::string signature_of(const StoredSchema& schema) {
  const Schema whole{.fields = schema.columns};
  std::string text = schema.format;
  for (const Column& column : all_columns(whole))
    text += fmt::format("\n{} {} {}", column.field->id, to_string(column.field->type), column.field->name);
  return text;
}

/// Hive ignores the case of names. Its old ORC writer names no column, and calls the third "_col2".
std::optional<std::size_t> place_of(const Field& stored, std::size_t position,
                                    const std::vector<Field>& fields) {
  const auto named = std::ranges::find_if(
      fields, [&](const Field& field) { return lowercase(field.name) == lowercase(stored.name); });
  if (named != fields.end()) return named - fields.begin();
  return stored.name == fmt::format("_col{}", position) && position < fields.size() ? std::optional(position)
                                                                                    : std::nullopt;
}

void take_zones(const std::vector<Field>& stored, std::vector<Field>& fields) {
  for (const auto& [position, column] : std::views::enumerate(stored)) {
    const auto place = place_of(column, position, fields);
    if (!place) continue;
    Type& type = fields[*place].type;
    if (type.is_timestamp() && column.type.is_timestamp()) type.kind = column.type.kind;
    take_zones(column.type.fields, type.fields);
  }
}

Field field_of(const catalog::HiveColumn& column) {
  try {
    return {.name = column.name,
            .type = parse_type(replace_all(column.type, "timestamp with local time zone", "timestamptz")),
            .doc = column.comment.empty() ? std::nullopt : std::optional(column.comment)};
  } catch (const Error& error) {
    throw Error(ErrorKind::unsupported,
                fmt::format("column '{}' is a {}: {}", column.name, column.type, error.what()),
                "Copy the table in Hive or Spark, with another type for that column.");
  }
}

/// Works through the columns of one schema, and extends a name mapping as it goes.
class ColumnMatcher {
 public:
  ColumnMatcher(const Schema& schema, std::string& mapping) : schema_(schema), mapping_(mapping) {}

  /// `hive_fields` are the columns that Hive looks for, in its order. With `is_by_position`, some of Hive's
  /// readers take a file's columns by their positions, and not by their names.
  std::vector<Field> match(const std::vector<Field>& stored, const std::vector<Field>& hive_fields,
                           const std::vector<Field>& fields, const std::vector<rows::NameRule>& rules,
                           bool is_by_position) {
    std::vector<Field> held;
    for (const auto& [position, column] : std::views::enumerate(stored)) {
      const auto in_hive = place_of(column, position, hive_fields);
      if (is_by_position && in_hive != position && position < std::ssize(hive_fields)) {
        fail_invalid(
            "the file has '{}' where the Hive table has '{}'. Some engines match such columns by position, "
            "and others by name",
            column.name, hive_fields[position].name);
      }
      if (!in_hive) {
        check_is_ignored(column, rules);
        continue;
      }
      const auto place = place_of(hive_fields[*in_hive], fields.size(), fields);
      if (!place) fail_invalid("the Iceberg table has no column '{}'", hive_fields[*in_hive].name);
      const Field& field = fields[*place];
      if (std::ranges::contains(held, field.id, &Field::id))
        fail_invalid("the file has the column '{}' twice", field.name);
      take(column, field);
      const auto rule = std::ranges::find(rules, field.id, &rows::NameRule::id);
      match(column.type.fields, hive_fields[*in_hive].type.fields, field.type.fields,
            rule == rules.end() ? std::vector<rows::NameRule>() : rule->fields, is_by_position);
      held.push_back(field);
    }
    return held;
  }

 private:
  /// Hive does not read a column that it has dropped, so no Iceberg reader may.
  static void check_is_ignored(const Field& column, const std::vector<rows::NameRule>& rules) {
    const auto names_it = [&](const rows::NameRule& rule) {
      return std::ranges::contains(rule.names, column.name);
    };
    if (column.id >= 0 || std::ranges::any_of(rules, names_it))
      fail_invalid(
          "the file has a column '{}' that Hive does not read from it, and that Iceberg's readers would",
          column.name);
  }

  void take(const Field& column, const Field& field) {
    if (column.id >= 0 && column.id != field.id)
      fail_invalid("the file's column '{}' has the field id {}, and the table's has {}", column.name,
                   column.id, field.id);
    if (!reads_as(column.type, field.type))
      fail_invalid("the file's column '{}' is a {}, and the table's is a {}", column.name,
                   to_string(column.type), to_string(field.type));
    mapping_ = with_mapped_name(mapping_, schema_, *find_column(schema_, field.id), column.name);
  }

  const Schema& schema_;
  std::string& mapping_;
};

/// Hive keeps the columns of an Avro table with a schema file in that file alone.
std::vector<Field> data_columns(const catalog::HiveTable& hive, const StoredSchemas& schemas) {
  if (hive.columns.empty() && schemas.distinct.size() == 1) return schemas.distinct.front().columns;
  if (hive.columns.empty()) {
    throw Error(ErrorKind::unsupported,
                "the metastore does not list the table's columns, and its files do not have one schema",
                "List them in the metastore, with ALTER TABLE ... UPDATE COLUMNS.");
  }
  return {std::from_range, hive.columns | std::views::transform(field_of)};
}

/// Hive takes a partition column from the metastore, whatever a file stores, and Iceberg's readers differ in
/// that.
void check_stored_partition(const table::Table& table, const input::InputSource& source,
                            const table::PlacedFile& placed) {
  for (const auto& [field, value] :
       std::views::zip(table.metadata.default_spec().fields, decode_key(placed.file.partition))) {
    if (field.transform.kind != TransformKind::identity) continue;
    for (const input::FolderValue& given : source.folder_values) {
      if (lowercase(given.name) == lowercase(join(field.source_path, ".")) &&
          value != (given.text ? parse_value(field.type, *given.text) : Value()))
        fail_invalid("the file stores another value of '{}' than its partition has", given.name);
    }
  }
}

}  // namespace

StoredSchemas read_stored_schemas(const std::vector<input::InputSource>& sources,
                                  const Resources& resources) {
  StoredSchemas schemas;
  std::map<std::string, std::size_t> places;
  const auto read = [&](std::size_t i) {
    return input::in_input(sources[i].name, [&] { return read_schema(sources[i]); });
  };
  resources.workers.map_in_order(sources.size(), read, [&](std::size_t i, StoredSchema schema) {
    const auto [place, is_new] = places.try_emplace(signature_of(schema), schemas.distinct.size());
    if (is_new) schemas.distinct.push_back(std::move(schema));
    schemas.of_file.push_back(place->second);
    resources.events.progress("reading schemas", i + 1, sources.size());
  });
  return schemas;
}

void define_like(const catalog::HiveTable& hive, const StoredSchemas& schemas, TableDefinition& definition) {
  definition.columns = data_columns(hive, schemas);
  for (const StoredSchema& schema : schemas.distinct) take_zones(schema.columns, definition.columns);
  for (const catalog::HiveColumn& column : hive.partition_columns) {
    Type& type = definition.columns.emplace_back(field_of(column)).type;
    if (type.is_timestamp()) type.kind = TypeKind::timestamp;  // A partition's value names no zone.
    definition.partitioning.push_back({.transform = {TransformKind::identity}, .column = {column.name}});
  }
}

std::vector<std::vector<Field>> map_hive_columns(Destination& destination, const catalog::HiveTable& hive,
                                                 const StoredSchemas& schemas) {
  ensure_name_mapping(destination);
  TableMetadata& table = destination.table.metadata;
  const Schema& schema = table.current_schema();
  std::vector<Field> hive_fields = data_columns(hive, schemas);
  const std::size_t data_fields = hive_fields.size();
  for (const catalog::HiveColumn& column : hive.partition_columns) {
    if (!place_of(hive_fields.emplace_back(field_of(column)), schema.fields.size(), schema.fields))
      fail_invalid("the Iceberg table has no column '{}'", column.name);
  }
  const std::vector<rows::NameRule> rules = rows::name_rules(table);
  std::string& mapping = table.properties.at(std::string(table_property::name_mapping.key));
  const std::string before = mapping;
  const bool is_parquet_by_position =
      lowercase(find_property(hive.parameters, "parquet.column.index.access").value_or("")) == "true";
  std::vector<std::vector<Field>> held;
  for (const StoredSchema& stored : schemas.distinct) {
    const bool is_by_position =
        stored.format == "ORC" || (stored.format == "PARQUET" && is_parquet_by_position);
    const std::vector<Field> wanted(
        hive_fields.begin(),
        is_by_position ? hive_fields.begin() + static_cast<std::ptrdiff_t>(data_fields) : hive_fields.end());
    held.push_back(input::in_input(stored.example, [&] {
      return ColumnMatcher(schema, mapping)
          .match(stored.columns, wanted, schema.fields, rules, is_by_position);
    }));
  }
  if (mapping != before)
    destination.updates.emplace_back(
        SetProperties{{{std::string(table_property::name_mapping.key), mapping}}});
  return held;
}

std::vector<table::PlacedFile> measure_hive_files(const table::Table& table,
                                                  const std::vector<input::InputSource>& sources,
                                                  const StoredSchemas& schemas,
                                                  const std::vector<std::vector<Field>>& held,
                                                  std::span<const io::RemapRule> remaps,
                                                  const Resources& resources) {
  check_outside_other_tables(table, sources);
  const auto measure = [&](std::size_t i) {
    return input::in_input(sources[i].name, [&] {
      const std::size_t schema = schemas.of_file[i];
      table::PlacedFile placed =
          measure_in_place(table, sources[i], schemas.distinct[schema].format, held[schema], remaps);
      if (placed.file.record_count > 0) check_stored_partition(table, sources[i], placed);
      return placed;
    });
  };
  std::vector<table::PlacedFile> files;
  resources.workers.map_in_order(sources.size(), measure, [&](std::size_t i, table::PlacedFile placed) {
    resources.events.progress("reading files", i + 1, sources.size());
    if (placed.file.record_count > 0) files.push_back(std::move(placed));
  });
  return files;
}

}  // namespace icekeel::edit
