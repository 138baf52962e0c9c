#include "format/json/metadata_writer.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/compression.h"
#include "format/history.h"
#include "format/json/json_writers.h"
#include "format/table_properties.h"

namespace icekeel::inline format {
namespace {

constexpr std::array<std::string_view, 18> schema_keys = {"type",
                                                          "schema-id",
                                                          "identifier-field-ids",
                                                          "fields",
                                                          "id",
                                                          "name",
                                                          "required",
                                                          "doc",
                                                          "initial-default",
                                                          "write-default",
                                                          "element",
                                                          "element-id",
                                                          "element-required",
                                                          "key",
                                                          "key-id",
                                                          "value",
                                                          "value-id",
                                                          "value-required"};
constexpr std::array<std::string_view, 5> ref_keys = {"snapshot-id", "type", "min-snapshots-to-keep",
                                                      "max-snapshot-age-ms", "max-ref-age-ms"};

void copy_unknown_keys(const Json& from, Json& to, std::span<const std::string_view> known) {
  for (auto member = from.begin(); member != from.end(); ++member) {
    if (!std::ranges::contains(known, member.key())) to[member.key()] = *member;
  }
}

Json* find_by(Json& list, const char* key, const Json& id) {
  for (Json& item : list) {
    if (item.value(key, Json()) == id) return &item;
  }
  return nullptr;
}

std::int64_t snapshot_id_of(const Json& item) {
  return item.at("snapshot-id").get<std::int64_t>();
}

/// A new schema evolves from the old one, so each column keeps the unknown keys that its writer added.
void carry_unknown_keys(Json& from, Json& to) {
  if (!from.is_object() || !to.is_object()) return;
  copy_unknown_keys(from, to, schema_keys);
  for (const char* key : {"type", "element", "key", "value"}) {
    if (from.contains(key) && to.contains(key)) carry_unknown_keys(from[key], to[key]);
  }
  if (!from.contains("fields") || !to.contains("fields")) return;
  for (Json& field : to["fields"]) {
    if (Json* old = find_by(from["fields"], "id", field.at("id"))) carry_unknown_keys(*old, field);
  }
}

/// A metadata file's JSON, while updates are applied to it.
class Editor {
 public:
  Editor(Json root, const TableMetadata& base, std::int64_t now_ms)
      : root_(std::move(root)), base_(base), now_ms_(now_ms) {
    fill_gaps();
  }

  void operator()(const AddSchema& add) {
    Json schema = schema_to_json(add.schema);
    if (Json* current = find_by(root_["schemas"], "schema-id", base_.current_schema_id))
      carry_unknown_keys(*current, schema);
    add_item("schemas", "schema-id", std::move(schema));
    for (const Column& column : all_columns(add.schema)) raise("last-column-id", column.field->id);
  }
  void operator()(const AddSpec& add) {
    add_item("partition-specs", "spec-id", spec_to_json(add.spec));
    for (const PartitionField& field : add.spec.fields) raise("last-partition-id", field.id);
  }
  void operator()(const AddSortOrder& add) {
    add_item("sort-orders", "order-id", sort_order_to_json(add.order));
  }
  void operator()(const SetCurrentSchema& set) {
    const Json& schema = item("schemas", "schema-id", set.schema_id);
    if (keeps_legacy("schema")) root_["schema"] = Json(schema);
    root_["current-schema-id"] = set.schema_id;
  }
  void operator()(const SetDefaultSpec& set) {
    const Json& spec = item("partition-specs", "spec-id", set.spec_id);
    if (keeps_legacy("partition-spec")) root_["partition-spec"] = Json(spec.at("fields"));
    root_["default-spec-id"] = set.spec_id;
  }
  void operator()(const SetDefaultSortOrder& set) {
    if (set.order_id == 0 && find_by(root_["sort-orders"], "order-id", 0) == nullptr) (*this)(AddSortOrder{});
    item("sort-orders", "order-id", set.order_id);
    root_["default-sort-order-id"] = set.order_id;
  }

  void operator()(const AddSnapshot& add) {
    const Snapshot& snapshot = add.snapshot;
    if (base_.format_version > 1) {
      if (snapshot.sequence_number <= root_.at("last-sequence-number").get<std::int64_t>())
        fail_invalid("the new snapshot's sequence number, {}, is already used", snapshot.sequence_number);
      root_["last-sequence-number"] = snapshot.sequence_number;
    }
    if (base_.format_version > 2) {
      if (!snapshot.added_rows || snapshot.first_row_id < root_.at("next-row-id").get<std::int64_t>())
        fail_invalid("the new snapshot's row ids are missing or already used");
      root_["next-row-id"] = *snapshot.first_row_id + *snapshot.added_rows;
    }
    add_item("snapshots", "snapshot-id", snapshot_to_json(snapshot));
  }

  void operator()(const SetSnapshotRef& set) {
    item("snapshots", "snapshot-id", set.ref.snapshot_id);
    Json ref = ref_to_json(set.ref);
    if (root_["refs"].contains(set.name)) copy_unknown_keys(root_["refs"][set.name], ref, ref_keys);
    root_["refs"][set.name] = std::move(ref);
    if (set.name != main_branch) return;
    if (!set.ref.is_branch) fail_invalid("main must be a branch");
    if (root_["current-snapshot-id"] == set.ref.snapshot_id) return;
    root_["current-snapshot-id"] = set.ref.snapshot_id;
    root_["snapshot-log"].push_back({{"timestamp-ms", now_ms_}, {"snapshot-id", set.ref.snapshot_id}});
  }
  void operator()(const RemoveSnapshotRef& remove) {
    if (remove.name == main_branch) fail_invalid("main cannot be removed");
    root_["refs"].erase(remove.name);
  }

  void operator()(const RemoveSnapshots& remove) {
    const std::set<std::int64_t> ids(remove.snapshot_ids.begin(), remove.snapshot_ids.end());
    const auto is_removed = [&](const Json& item) { return ids.contains(snapshot_id_of(item)); };
    for (const auto& [name, ref] : root_["refs"].items()) {
      if (is_removed(ref)) fail_invalid("'{}' is at a snapshot that would be removed", name);
    }
    for (const char* list : {"snapshots", "statistics", "partition-statistics"}) {
      if (!lacks(list)) std::erase_if(root_[list].get_ref<Json::array_t&>(), is_removed);
    }
    // With a gap in the log, time travel into the gap would answer with the snapshot before it.
    std::set<std::int64_t> kept;
    for (const Json& snapshot : root_["snapshots"]) kept.insert(snapshot_id_of(snapshot));
    auto& log = root_["snapshot-log"].get_ref<Json::array_t&>();
    const auto is_gone = [&](const Json& entry) { return !kept.contains(snapshot_id_of(entry)); };
    const auto from_last_gone = std::ranges::find_last_if(log, is_gone);
    if (!from_last_gone.empty()) log.erase(log.begin(), from_last_gone.begin() + 1);
    if (may_get_vectors_from_flink(base_)) hide_expired_parents(kept);
  }

  void hide_expired_parents(const std::set<std::int64_t>& kept) {
    for (Json& snapshot : root_["snapshots"]) {
      const Json parent = snapshot.value("parent-snapshot-id", Json());
      if (!parent.is_number_integer() || kept.contains(parent.get<std::int64_t>()) ||
          !snapshot.contains("summary"))
        continue;
      snapshot["summary"][expired_parent_key] = parent.dump();
      snapshot.erase("parent-snapshot-id");
    }
  }

  void operator()(const SetProperties& set) {
    for (const auto& [key, value] : set.updates) root_["properties"][key] = value;
  }
  void operator()(const RemoveProperties& remove) {
    for (const std::string& key : remove.removals) root_["properties"].erase(key);
  }

  void operator()(const SetStatistics& set) { set_file("statistics", set.file); }
  void operator()(const SetPartitionStatistics& set) { set_file("partition-statistics", set.file); }
  void operator()(const RemoveSchemas& remove) { remove_items("schemas", "schema-id", remove.schema_ids); }
  void operator()(const RemoveSpecs& remove) { remove_items("partition-specs", "spec-id", remove.spec_ids); }

  void operator()(const UpgradeFormatVersion& upgrade) {
    const int version = upgrade.format_version;
    if (version <= base_.format_version || version > newest_format_version)
      fail_invalid("format version {} cannot become {}", base_.format_version, version);
    root_["format-version"] = version;
    if (lacks("table-uuid")) root_["table-uuid"] = upgrade.uuid;
    if (base_.format_version == 1) {
      root_["last-sequence-number"] = 0;
      root_.erase("schema");
      root_.erase("partition-spec");
      // Version 1 may leave the ids of partition fields to their positions.
      for (Json& spec : root_["partition-specs"]) {
        const PartitionSpec* parsed = base_.find_spec(spec.at("spec-id").get<int>());
        for (std::size_t i = 0; parsed != nullptr && i < parsed->fields.size(); ++i)
          spec["fields"][i]["field-id"] = parsed->fields[i].id;
      }
    }
    if (version < 3) return;
    root_["next-row-id"] = 0;
    if (!base_.current_snapshot_id) root_["current-snapshot-id"] = nullptr;
  }

  std::string finish(std::string_view logged_location) {
    const Json limit = root_["properties"].value(table_property::previous_versions_max.key, Json());
    const auto most = parse_integer(limit.is_string() ? limit.get<std::string>() : limit.dump());
    std::int64_t logged_ms = base_.last_updated_ms;
    for (const MetadataLogEntry& entry : base_.metadata_log)
      logged_ms = std::max(logged_ms, entry.timestamp_ms);
    root_["last-updated-ms"] = now_ms_;

    Json& log = root_["metadata-log"];
    log.push_back({{"timestamp-ms", logged_ms}, {"metadata-file", logged_location}});
    const std::int64_t kept =
        std::max<std::int64_t>(most.value_or(table_property::previous_versions_max.default_value), 1);
    if (std::ssize(log) > kept) log.erase(log.begin(), log.end() - kept);
    return root_.dump();
  }

 private:
  bool lacks(const char* key) const { return !root_.contains(key) || root_.at(key).is_null(); }
  /// An upgrade from version 1 may leave the legacy keys behind, and they must then be kept up to date.
  bool keeps_legacy(const char* key) const { return base_.format_version == 1 || !lacks(key); }
  void raise(const char* key, int id) { root_[key] = std::max(root_.at(key).get<int>(), id); }

  const Json& item(const char* list, const char* key, std::int64_t id) {
    if (const Json* found = find_by(root_[list], key, id)) return *found;
    fail_invalid("the table has no {} {}", key, id);
  }
  void add_item(const char* list, const char* key, Json added) {
    if (find_by(root_[list], key, added.at(key)) != nullptr)
      fail_invalid("the table already has a {} {}", key, added.at(key).dump());
    root_[list].push_back(std::move(added));
  }

  void remove_items(const char* list, const char* key, std::span<const int> ids) {
    std::erase_if(root_[list].get_ref<Json::array_t&>(),
                  [&](const Json& each) { return std::ranges::contains(ids, each.value(key, 0)); });
  }

  void set_file(const char* list, const StatisticsFile& added) {
    if (lacks(list)) root_[list] = Json::array();
    auto& files = root_[list].get_ref<Json::array_t&>();
    std::erase_if(files, [&](const Json& file) { return snapshot_id_of(file) == added.snapshot_id; });
    files.push_back(Json::parse(added.json));
  }

  /// Writes out what the parser inferred, so that every update finds the same keys.
  void fill_gaps() {
    if (lacks("schemas") || lacks("current-schema-id")) {
      Json schema = root_.at("schema");
      schema["schema-id"] = base_.current_schema_id;
      root_["schemas"] = Json::array({std::move(schema)});
      root_["current-schema-id"] = base_.current_schema_id;
    }
    if (lacks("partition-specs") || lacks("default-spec-id")) {
      root_["partition-specs"] = Json::array({spec_to_json(base_.default_spec())});
      root_["default-spec-id"] = base_.default_spec_id;
    }
    if (lacks("last-partition-id")) root_["last-partition-id"] = base_.last_partition_id;
    for (const char* key : {"sort-orders", "snapshots", "snapshot-log", "metadata-log"}) {
      if (lacks(key)) root_[key] = Json::array();
    }
    for (const char* key : {"properties", "refs"}) {
      if (lacks(key)) root_[key] = Json::object();
    }
    (*this)(SetDefaultSortOrder{base_.default_sort_order_id});
    const Json none = base_.format_version < 3 ? Json(-1) : Json();
    root_["current-snapshot-id"] = base_.current_snapshot_id ? Json(*base_.current_snapshot_id) : none;
    if (const auto main = base_.refs.find(main_branch); main != base_.refs.end())
      (*this)(SetSnapshotRef{main->first, main->second});
  }

  Json root_;
  const TableMetadata& base_;
  std::int64_t now_ms_;
};

/// Replacing invalid UTF-8, as is done for display, would name a different file or column.
template <typename Write>
std::string strictly(Write write) {
  try {
    return write();
  } catch (const Json::exception& error) {
    throw Error(ErrorKind::invalid, fmt::format("the table's metadata cannot be written: {}", error.what()),
                "Names, paths and properties must be valid UTF-8.");
  }
}

}  // namespace

std::string write_first_metadata(const NewTable& table) {
  const int version = table.format_version;
  const TableMetadata parts{.schemas = {table.schema}, .specs = {table.spec}};
  Json root = {{"format-version", version}, {"table-uuid", table.uuid}, {"location", table.location}};
  if (version > 1) root["last-sequence-number"] = 0;
  root["last-updated-ms"] = table.timestamp_ms;
  root["last-column-id"] = highest_field_id(parts);
  if (version == 1) root["schema"] = schema_to_json(table.schema);
  root["current-schema-id"] = table.schema.id;
  root["schemas"] = Json::array({schema_to_json(table.schema)});
  if (version == 1) root["partition-spec"] = spec_to_json(table.spec).at("fields");
  root["default-spec-id"] = table.spec.id;
  root["partition-specs"] = Json::array({spec_to_json(table.spec)});
  root["last-partition-id"] = highest_partition_field_id(parts);
  root["default-sort-order-id"] = table.order.id;
  root["sort-orders"] = Json::array({sort_order_to_json(table.order)});
  root["properties"] = table.properties;
  root["current-snapshot-id"] = version < 3 ? Json(-1) : Json();
  if (version > 2) root["next-row-id"] = 0;
  root["refs"] = Json::object();
  for (const char* key : {"snapshots", "statistics", "partition-statistics", "snapshot-log", "metadata-log"})
    root[key] = Json::array();
  return strictly([&] { return root.dump(); });
}

std::string write_next_metadata(std::string_view base_file, const TableMetadata& base,
                                std::string_view logged_location, const TableChange& change) {
  return strictly([&] {
    Editor editor(is_gzip(base_file) ? Json::parse(gunzip(base_file)) : Json::parse(base_file), base,
                  commit_time(base, change.timestamp_ms));
    for (const TableUpdate& update : change.updates) std::visit(editor, update);
    return editor.finish(logged_location);
  });
}

std::int64_t max_logged_versions(const Properties& properties) {
  return std::max<std::int64_t>(table_property::previous_versions_max.read(properties), 1);
}

bool wants_gzip_metadata(const Properties& properties) {
  return table_property::metadata_codec.is(properties, "gzip");
}

}  // namespace icekeel::inline format
