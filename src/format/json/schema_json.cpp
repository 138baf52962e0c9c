#include "format/json/schema_json.h"

#include <unordered_set>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace icekeel::inline format {
namespace {

Type parse_type(JsonElement element, int depth);

std::optional<std::string> raw_json(const JsonObject& object, std::string_view key) {
  return object.find(key).transform([](JsonElement element) { return simdjson::minify(element); });
}

Field parse_struct_field(JsonElement element, int depth) {
  const JsonObject field(element, "a field");
  return {.id = field.integer("id"),
          .name = field.text("name"),
          .type = parse_type(field.at("type"), depth),
          .required = field.boolean("required"),
          .doc = field.optional_text("doc"),
          .initial_default = raw_json(field, "initial-default"),
          .write_default = raw_json(field, "write-default")};
}

/// A list's "element", or a map's "key" or "value".
Field parse_member(const JsonObject& type, const std::string& name, int depth) {
  return {.id = type.integer(name + "-id"),
          .name = name,
          .type = parse_type(type.at(name), depth),
          .required = name == "key" || type.boolean(name + "-required")};
}

Type parse_type(JsonElement element, int depth) {
  if (element.is_string()) return parse_primitive_type(as_text(element, "type"));
  if (depth > limits::nesting_depth) fail_invalid("types are nested over {} deep", limits::nesting_depth);
  const JsonObject object(element, "a type that is not a string");
  const std::string kind = object.text("type");
  Type type;
  if (kind == "struct") {
    type.kind = TypeKind::structure;
    for (const JsonElement field : as_array(object.at("fields"), "fields")) {
      type.fields.push_back(parse_struct_field(field, depth + 1));
    }
  } else if (kind == "list") {
    type.kind = TypeKind::list;
    type.fields.push_back(parse_member(object, "element", depth + 1));
  } else if (kind == "map") {
    type.kind = TypeKind::map;
    type.fields.push_back(parse_member(object, "key", depth + 1));
    type.fields.push_back(parse_member(object, "value", depth + 1));
  } else {
    fail_invalid("'{}' is not a struct, list or map", kind);
  }
  return type;
}

void check_distinct_ids(const std::vector<Field>& fields, std::unordered_set<int>& seen) {
  for (const Field& field : fields) {
    if (!seen.insert(field.id).second) fail_invalid("two fields have the id {}", field.id);
    check_distinct_ids(field.type.fields, seen);
  }
}

std::vector<int> parse_source_ids(const JsonObject& field) {
  std::vector<int> ids;
  for (const JsonElement id : field.items("source-ids")) ids.push_back(as_int(id, "source-ids"));
  if (ids.empty()) ids.push_back(field.integer("source-id"));
  return ids;
}

/// The spec defines no transform of several columns, whatever its name.
Transform parse_field_transform(const JsonObject& field, std::size_t sources) {
  const std::string name = field.text("transform");
  return sources == 1 ? parse_transform(name)
                      : Transform{.kind = TransformKind::unknown, .unknown_name = name};
}

bool parse_choice(const JsonObject& field, std::string_view key, std::string_view yes, std::string_view no) {
  const std::string choice = lowercase(field.text(key));
  if (choice != yes && choice != no) fail_invalid("'{}' must be {} or {}", key, yes, no);
  return choice == yes;
}

}  // namespace

Schema parse_schema(JsonElement element) {
  const JsonObject object(element, "a schema");
  Type type = parse_type(element, 0);
  if (type.kind != TypeKind::structure) fail_invalid("a schema must be a struct");
  Schema schema{.id = object.optional_integer("schema-id").value_or(0), .fields = std::move(type.fields)};
  for (const JsonElement id : object.items("identifier-field-ids")) {
    schema.identifier_field_ids.push_back(as_int(id, "identifier-field-ids"));
  }
  std::unordered_set<int> ids;
  check_distinct_ids(schema.fields, ids);
  return schema;
}

std::vector<PartitionField> parse_partition_fields(JsonElement element) {
  std::vector<PartitionField> fields;
  for (const JsonElement item : as_array(element, "fields")) {
    const JsonObject field(item, "a partition field");
    const int implied_id = first_partition_field_id + static_cast<int>(fields.size());
    std::vector<int> source_ids = parse_source_ids(field);
    fields.push_back({.id = field.optional_integer("field-id").value_or(implied_id),
                      .name = field.text("name"),
                      .transform = parse_field_transform(field, source_ids.size()),
                      .source_ids = std::move(source_ids)});
  }
  return fields;
}

PartitionSpec parse_partition_spec(JsonElement element) {
  const JsonObject spec(element, "a partition spec");
  return {.id = spec.integer("spec-id"), .fields = parse_partition_fields(spec.at("fields"))};
}

SortOrder parse_sort_order(JsonElement element) {
  const JsonObject object(element, "a sort order");
  SortOrder order{.id = object.integer("order-id")};
  for (const JsonElement item : object.items("fields")) {
    const JsonObject field(item, "a sort field");
    std::vector<int> source_ids = parse_source_ids(field);
    order.fields.push_back({.transform = parse_field_transform(field, source_ids.size()),
                            .source_ids = std::move(source_ids),
                            .descending = parse_choice(field, "direction", "desc", "asc"),
                            .nulls_first = parse_choice(field, "null-order", "nulls-first", "nulls-last")});
  }
  return order;
}

}  // namespace icekeel::inline format
