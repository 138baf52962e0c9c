#include "edit/definition.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "format/metadata_columns.h"
#include "format/table_properties.h"
#include "format/values/transform_sources.h"

namespace icekeel::edit {
namespace {

using enum TypeKind;

bool is_one_of(TypeKind kind, std::initializer_list<TypeKind> kinds) {
  return std::ranges::contains(kinds, kind);
}

void check_column(const Column& column, int format_version) {
  const Field& field = *column.field;
  const std::string name = column.name();
  if (field.name.empty() || !is_utf8(field.name))
    refuse(fmt::format("'{}' cannot be the name of a column", name), "A name is UTF-8 text, and not empty.");
  if (column.path.size() == 1 &&
      std::ranges::contains(with_metadata_columns({}).fields, field.name, &Field::name))
    refuse(fmt::format("'{}' is the name of a metadata column", name), "Choose another.");
  if (field.type.kind == structure && field.type.fields.empty())
    refuse(fmt::format("the struct '{}' would have no fields", name),
           "Parquet cannot store it; drop it whole.");
  if (field.type.kind == unknown && field.required)
    refuse(fmt::format("'{}' holds only nulls, so it cannot be required", name), "Leave out NOT NULL.");
  const bool is_new_type =
      is_one_of(field.type.kind, {unknown, timestamp_ns, timestamptz_ns, variant, geometry, geography});
  if (format_version < 3 && (is_new_type || field.initial_default || field.write_default)) {
    refuse(fmt::format("column '{}': {} needs format version 3, and the table has version {}", name,
                       is_new_type ? "the type " + to_string(field.type) : "a default", format_version),
           "A new table takes --format-version 3.");
  }
}

auto checked_parts(const Column& column) {
  const Field& field = *column.field;
  return std::tuple(column.path, field.type.kind, field.type.fields.empty(), field.required,
                    field.write_default);
}

void check_identifier(const Schema& schema, int id) {
  const auto column = find_column(schema, id);
  if (!column)
    refuse("a column that identifies the table's rows cannot be dropped", "Change --identifier first.");
  const Type& type = column->field->type;
  bool can_identify =
      !column->repeated && !type.is_nested() && !is_one_of(type.kind, {float32, float64, variant});
  for (ColumnPath path = column->path; !path.empty(); path.pop_back())
    can_identify = can_identify && resolve_column(schema, path).field->required;
  if (!can_identify) {
    refuse(fmt::format("'{}' cannot identify the table's rows", column->name()),
           "An identifier column is NOT NULL, primitive, not floating point, and in no list or map.");
  }
}

Column source_of(const Transform& transform, const ColumnPath& path, const Schema& schema) {
  Column column = resolve_column(schema, path);
  if (column.repeated)
    refuse(fmt::format("'{}' is inside a list or a map", column.name()),
           "Use a column with one value in a row.");
  if (!can_transform(transform, column.field->type)) {
    refuse(
        fmt::format("{} is not defined on the type {}", describe(transform, column.name()),
                    to_string(column.field->type)),
        "years, months and days take dates and timestamps; hours, timestamps; truncate, integers, decimals, "
        "strings and binary; bucket, those and any date, time, uuid or fixed.");
  }
  return column;
}

std::string usual_name(const Transform& transform, const std::string& column, bool is_evolution) {
  if (transform.kind == TransformKind::identity) return column;
  if (transform.is_temporal()) return column + "_" + to_string(transform);
  return column + (transform.kind == TransformKind::bucket ? "_bucket" : "_trunc") +
         (is_evolution ? fmt::format("_{}", transform.parameter) : "");
}

void check_property(const std::string& key, const std::string& value, const Schema& schema) {
  constexpr std::array<std::string_view, 9> reserved = {"uuid",
                                                        "snapshot-count",
                                                        "current-snapshot-id",
                                                        "current-snapshot-summary",
                                                        "current-schema",
                                                        "default-partition-spec",
                                                        "default-sort-order",
                                                        "current-snapshot-timestamp-ms",
                                                        table_property::encryption_key_id.key};
  constexpr std::string_view metrics = table_property::column_metrics_mode.key_prefix;
  const auto refuse_value = [&](std::string_view takes) {
    refuse(fmt::format("the property {} cannot be '{}'", key, value), fmt::format("It takes {}.", takes));
  };
  if (key == table_property::format_version.key) {
    refuse("format-version is not a property",
           "`icekeel create` takes --format-version, and `icekeel upgrade` raises it.");
  }
  if (std::ranges::contains(reserved, key))
    refuse(fmt::format("the property {} is reserved", key), "Leave it out.");
  if (table_property::takes_whole_number(key) && parse_integer(value).value_or(-1) < 0)
    refuse_value("a plain whole number, with no unit");
  if (key == table_property::metadata_codec.key && lowercase(value) != "none" && lowercase(value) != "gzip")
    refuse_value("none or gzip");
  if (key.starts_with(metrics)) {
    const std::string name = key.substr(metrics.size());
    if (!std::ranges::contains(all_columns(schema), name, &Column::name))
      refuse(fmt::format("the property {} names no column", key),
             "Write the column's name as the schema does.");
  }
}

}  // namespace

void refuse(std::string cause, std::string next_step) {
  throw Error(ErrorKind::usage, std::move(cause), std::move(next_step));
}

void assign_field_ids(std::span<Field> fields, int& last_id) {
  // The ids above this are reserved for metadata columns.
  constexpr int highest_id = std::numeric_limits<int>::max() - 200;
  for (Field& field : fields) {
    if (last_id >= highest_id) fail_invalid("the table has used up its column ids");
    field.id = ++last_id;
  }
  for (Field& field : fields) assign_field_ids(field.type.fields, last_id);
}

void check_schema(const Schema& schema, int format_version, const Schema& before) {
  if (schema.fields.empty())
    refuse("a table needs at least one column", "To remove the table, use `icekeel drop`.");
  std::map<int, Column> old;
  for (const Column& column : all_columns(before)) old.emplace(column.field->id, column);
  std::set<std::string> names;
  std::vector<Column> changed;
  for (const Column& column : all_columns(schema)) {
    const auto found = old.find(column.field->id);
    if (found != old.end() && checked_parts(found->second) == checked_parts(column)) {
      names.insert(lowercase(column.name()));
    } else {
      changed.push_back(column);
    }
  }
  for (const Column& column : changed) {
    check_column(column, format_version);
    if (!names.insert(lowercase(column.name())).second) {
      refuse(fmt::format("two columns would be named '{}'", column.name()),
             "Names must differ in more than case, which most engines ignore.");
    }
  }
  for (const int id : schema.identifier_field_ids) check_identifier(schema, id);
}

PartitionField bind_partition_term(const PartitionTerm& term, const Schema& schema, bool is_evolution) {
  const Column column = source_of(term.transform, term.column, schema);
  return {.name = term.name.empty() ? usual_name(term.transform, column.name(), is_evolution) : term.name,
          .transform = term.transform,
          .source_ids = {column.field->id},
          .source_path = column.path};
}

void check_spec(const PartitionSpec& spec, const Schema& schema) {
  std::set<std::string> names;
  std::set<std::pair<int, std::string>> terms;
  const std::vector<Column> columns = all_columns(schema);
  for (const PartitionField& field : spec.fields) {
    const int source = field.source_ids.front();
    const bool is_void = field.transform.kind == TransformKind::always_null;
    if (!is_void && !terms.emplace(source, to_string(field.transform)).second)
      refuse(fmt::format("the partition field '{}' repeats another", field.name), "Give each one once.");
    const auto namesake = std::ranges::find(columns, field.name, &Column::name);
    const bool may_share = is_void || field.transform.kind == TransformKind::identity;
    if (!names.insert(field.name).second ||
        (namesake != columns.end() && (!may_share || namesake->field->id != source))) {
      refuse(fmt::format("the partition field '{}' would share its name with a column or another field",
                         field.name),
             "Name one differently. A partition field is named with AS, as in: days(ts) as event_day");
    }
  }
}

SortOrder bind_sort_terms(std::span<const SortTerm> terms, const Schema& schema) {
  SortOrder order;
  for (const SortTerm& term : terms) {
    order.fields.push_back({term.transform,
                            {source_of(term.transform, term.column, schema).field->id},
                            term.descending,
                            term.nulls_first});
  }
  return order;
}

void check_properties(const Properties& properties, const Schema& schema) {
  for (const auto& [key, value] : properties) check_property(key, value, schema);
}

}  // namespace icekeel::edit
