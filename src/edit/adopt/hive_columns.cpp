#include "edit/adopt/hive_columns.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/json/access.h"
#include "base/json/json.h"
#include "base/limits.h"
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

/// A stored column that Hive no longer has, with the id of the field that it was in; 0 at the top.
struct DroppedColumn {
  int parent_id = 0;
  Field column;
};

/// Hive fills a column that an Avro file lacks from the default or the aliases in the table's Avro schema.
bool may_be_filled(const Json& avro_schema, const std::string& name) {
  if (lowercase(text_or_empty(avro_schema, "name")) == lowercase(name) &&
      (!member_or_null(avro_schema, "default").is_null() || !list_or_empty(avro_schema, "aliases").empty()))
    return true;
  return avro_schema.is_structured() &&
         std::ranges::any_of(avro_schema, [&](const Json& part) { return may_be_filled(part, name); });
}

void check_reads_as_null(const catalog::HiveTable& hive, const std::string& name) {
  const auto literal = find_property(hive.parameters, "avro.schema.literal");
  if (literal ? may_be_filled(parse_bounded_json(*literal, limits::nesting_depth), name)
              : hive.parameters.contains("avro.schema.url"))
    fail_invalid(
        "the file lacks '{}', which Hive may fill from the table's Avro schema, and Iceberg would read as "
        "null",
        name);
}

/// Works through the columns of one schema, and extends a name mapping as it goes.
class ColumnMatcher {
 public:
  ColumnMatcher(const Schema& schema, std::string& mapping) : schema_(schema), mapping_(mapping) {}

  std::vector<DroppedColumn> dropped;
  /// The names of Hive's columns that the file lacks.
  std::vector<std::string> absent;

  /// `hive_fields` are the columns that Hive looks for, in its order. With `is_by_position`, some of Hive's
  /// readers take a file's columns by their positions, and not by their names.
  std::vector<Field> match(const std::vector<Field>& stored, const std::vector<Field>& hive_fields,
                           const std::vector<Field>& fields, const std::vector<rows::NameRule>& rules,
                           bool is_by_position, int parent_id = 0) {
    std::vector<bool> is_stored(hive_fields.size());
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
        drop(column, rules, parent_id);
        continue;
      }
      is_stored[*in_hive] = true;
      const auto place = place_of(hive_fields[*in_hive], fields.size(), fields);
      if (!place) fail_invalid("the Iceberg table has no column '{}'", hive_fields[*in_hive].name);
      const Field& field = fields[*place];
      if (std::ranges::contains(held, field.id, &Field::id))
        fail_invalid("the file has the column '{}' twice", field.name);
      take(column, field);
      const auto rule = std::ranges::find(rules, field.id, &rows::NameRule::id);
      match(column.type.fields, hive_fields[*in_hive].type.fields, field.type.fields,
            rule == rules.end() ? std::vector<rows::NameRule>() : rule->fields, is_by_position, field.id);
      held.push_back(field);
    }
    for (std::size_t i = 0; i < hive_fields.size(); ++i) {
      if (!is_stored[i]) absent.push_back(hive_fields[i].name);
    }
    return held;
  }

 private:
  /// Hive does not read a column that it has dropped, so no Iceberg reader may.
  void drop(const Field& column, const std::vector<rows::NameRule>& rules, int parent_id) {
    const auto names_it = [&](const rows::NameRule& rule) {
      return std::ranges::contains(rule.names, column.name);
    };
    const auto rule = std::ranges::find_if(rules, names_it);
    if (rule == rules.end()) dropped.push_back({parent_id, column});
    if (column.id >= 0 || (rule != rules.end() && rule->id && find_column(schema_, *rule->id)))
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

/// Adds the fields of `stored` that are new to the struct with that id, or of `fields` for the id 0.
void add_fields(std::vector<Field>& fields, int parent_id, std::span<const Field> stored, int& last_id) {
  for (Field& field : fields) {
    if (parent_id != 0) add_fields(field.type.fields, field.id == parent_id ? 0 : parent_id, stored, last_id);
  }
  if (parent_id != 0) return;
  for (const Field& column : stored) {
    auto own = std::ranges::find(fields, column.name, &Field::name);
    if (own == fields.end()) {
      own = fields.insert(
          own, {.id = ++last_id, .name = column.name, .type = column.type, .required = column.required});
      own->type.fields.clear();
    }
    if (own->type.kind == column.type.kind) add_fields(own->type.fields, 0, column.type.fields, last_id);
  }
}

/// PyIceberg refuses a file with a column that the mapping lacks. So these get ids in a schema that is never
/// current, as if the Iceberg table had dropped them too.
void reserve_ids(Destination& destination, const std::vector<DroppedColumn>& dropped, std::string& mapping) {
  const TableMetadata& table = destination.table.metadata;
  Schema schema = table.current_schema();
  schema.id = std::ranges::max(table.schemas, {}, &Schema::id).id + 1;
  const int first_id = highest_field_id(table) + 1;
  int last_id = first_id - 1;
  for (const auto& [parent_id, column] : dropped)
    add_fields(schema.fields, parent_id, std::span(&column, 1), last_id);
  for (const Column& column : all_columns(schema)) {
    if (column.field->id >= first_id) mapping = with_mapped_name(mapping, schema, column, column.field->name);
  }
  destination.requirements.last_assigned_field_id = table.last_column_id;
  destination.updates.emplace_back(AddSchema{std::move(schema)});
}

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
      if (lowercase(given.name) != lowercase(join(field.source_path, "."))) continue;
      const auto meant = given.text ? parse_value(field.type, *given.text) : Value();
      if (!meant || to_string(field.type, value) != to_string(field.type, *meant) ||
          is_null(value) != is_null(*meant))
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
  std::vector<DroppedColumn> dropped;
  for (const StoredSchema& stored : schemas.distinct) {
    const bool is_by_position =
        stored.format == "ORC" || (stored.format == "PARQUET" && is_parquet_by_position);
    const std::vector<Field> wanted(
        hive_fields.begin(),
        is_by_position ? hive_fields.begin() + static_cast<std::ptrdiff_t>(data_fields) : hive_fields.end());
    input::in_input(stored.example, [&] {
      ColumnMatcher matcher(schema, mapping);
      held.push_back(matcher.match(stored.columns, wanted, schema.fields, rules, is_by_position));
      dropped.append_range(matcher.dropped);
      for (const std::string& name : matcher.absent) {
        if (stored.format == "AVRO" &&
            !std::ranges::contains(hive.partition_columns, name, &catalog::HiveColumn::name))
          check_reads_as_null(hive, name);
      }
    });
  }
  if (!dropped.empty()) reserve_ids(destination, dropped, mapping);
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
