#include "format/json/json_writers.h"

#include "base/json/json.h"

namespace icekeel::inline format {
namespace {

template <typename Held>
void add_if_present(Json& object, const char* key, const std::optional<Held>& held) {
  if (held) object[key] = *held;
}

Json fields_to_json(const std::vector<Field>& fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    Json json = {{"id", field.id},
                 {"name", field.name},
                 {"required", field.required},
                 {"type", type_to_json(field.type)}};
    add_if_present(json, "doc", field.doc);
    if (field.initial_default) json["initial-default"] = Json::parse(*field.initial_default);
    if (field.write_default) json["write-default"] = Json::parse(*field.write_default);
    list.push_back(std::move(json));
  }
  return list;
}

void add_sources(Json& field, const std::vector<int>& ids) {
  if (ids.size() == 1) {
    field["source-id"] = ids.front();
  } else {
    field["source-ids"] = ids;
  }
}

}  // namespace

Json type_to_json(const Type& type) {
  if (!type.is_nested()) return to_string(type);
  if (type.kind == TypeKind::structure) return {{"type", "struct"}, {"fields", fields_to_json(type.fields)}};
  Json json = {{"type", type.kind == TypeKind::list ? "list" : "map"}};
  for (const Field& member : type.fields) {
    json[member.name + "-id"] = member.id;
    json[member.name] = type_to_json(member.type);
    if (member.name != "key") json[member.name + "-required"] = member.required;
  }
  return json;
}

Json schema_to_json(const Schema& schema) {
  Json json = {{"type", "struct"}, {"schema-id", schema.id}};
  if (!schema.identifier_field_ids.empty()) json["identifier-field-ids"] = schema.identifier_field_ids;
  json["fields"] = fields_to_json(schema.fields);
  return json;
}

Json spec_to_json(const PartitionSpec& spec) {
  Json fields = Json::array();
  for (const PartitionField& field : spec.fields) {
    Json json = {{"name", field.name}, {"transform", to_string(field.transform)}};
    add_sources(json, field.source_ids);
    json["field-id"] = field.id;
    fields.push_back(std::move(json));
  }
  return {{"spec-id", spec.id}, {"fields", std::move(fields)}};
}

Json sort_order_to_json(const SortOrder& order) {
  Json fields = Json::array();
  for (const SortField& field : order.fields) {
    Json json = {{"transform", to_string(field.transform)}};
    add_sources(json, field.source_ids);
    json["direction"] = field.descending ? "desc" : "asc";
    json["null-order"] = field.nulls_first ? "nulls-first" : "nulls-last";
    fields.push_back(std::move(json));
  }
  return {{"order-id", order.id}, {"fields", std::move(fields)}};
}

Json snapshot_to_json(const Snapshot& snapshot) {
  Json json = Json::object();
  if (snapshot.sequence_number > 0) json["sequence-number"] = snapshot.sequence_number;
  json["snapshot-id"] = snapshot.id;
  add_if_present(json, "parent-snapshot-id", snapshot.parent_id);
  json["timestamp-ms"] = snapshot.timestamp_ms;
  Json summary = {{"operation", to_string(snapshot.operation)}};
  for (const auto& [key, value] : snapshot.summary) summary.emplace(key, value);
  json["summary"] = std::move(summary);
  json["manifest-list"] = snapshot.manifest_list;
  add_if_present(json, "schema-id", snapshot.schema_id);
  add_if_present(json, "first-row-id", snapshot.first_row_id);
  add_if_present(json, "added-rows", snapshot.added_rows);
  return json;
}

Json ref_to_json(const SnapshotRef& ref) {
  Json json = {{"snapshot-id", ref.snapshot_id}, {"type", ref.type()}};
  add_if_present(json, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  add_if_present(json, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  add_if_present(json, "max-ref-age-ms", ref.max_ref_age_ms);
  return json;
}

bool same_columns(const Schema& a, const Schema& b) {
  return a.identifier_field_ids == b.identifier_field_ids &&
         fields_to_json(a.fields) == fields_to_json(b.fields);
}

bool same_fields(const PartitionSpec& a, const PartitionSpec& b) {
  return spec_to_json(a).at("fields") == spec_to_json(b).at("fields");
}

bool same_fields(const SortOrder& a, const SortOrder& b) {
  return sort_order_to_json(a).at("fields") == sort_order_to_json(b).at("fields");
}

}  // namespace icekeel::inline format
