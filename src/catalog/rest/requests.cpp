// What is sent to the server.

#include <algorithm>
#include <cassert>

#include "base/json/json.h"
#include "catalog/rest/messages.h"
#include "format/json/json_writers.h"
#include "format/table_properties.h"

namespace icekeel::catalog {
namespace {

/// Stands for the schema, spec or order that the same commit adds, which the server may number otherwise.
constexpr int last_added = -1;

/// Replacing invalid UTF-8, as is done for display, would name a different file or column.
std::string exact_text(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::exception&) {
    throw Error(ErrorKind::invalid, "the request to the catalog cannot be written as JSON",
                "Names, paths and properties must be valid UTF-8.");
  }
}

Json identifier(const TableId& id) {
  return {{"namespace", id.ns}, {"name", id.name}};
}

Json requirements_json(const TableRequirements& required) {
  Json list = Json::array();
  const auto require = [&](const char* type, const char* key, const auto& value) {
    if (value) list.push_back({{"type", type}, {key, *value}});
  };
  require("assert-table-uuid", "uuid", required.table_uuid);
  for (const auto& [name, id] : required.ref_snapshot_ids)
    list.push_back({{"type", "assert-ref-snapshot-id"}, {"ref", name}, {"snapshot-id", or_null(id)}});
  require("assert-last-assigned-field-id", "last-assigned-field-id", required.last_assigned_field_id);
  require("assert-current-schema-id", "current-schema-id", required.current_schema_id);
  require("assert-last-assigned-partition-id", "last-assigned-partition-id",
          required.last_assigned_partition_id);
  require("assert-default-spec-id", "default-spec-id", required.default_spec_id);
  require("assert-default-sort-order-id", "default-sort-order-id", required.default_sort_order_id);
  return list;
}

class UpdateWriter {
 public:
  UpdateWriter(int last_column_id, const TableMetadata* base)
      : last_column_id_(last_column_id), base_(base) {}

  void operator()(const AddSchema& add) {
    for (const Column& column : all_columns(add.schema))
      last_column_id_ = std::max(last_column_id_, column.field->id);
    // Older servers require `last-column-id`.
    write("add-schema", "schema", schema_to_json(add.schema))["last-column-id"] = last_column_id_;
    added_schema_ = add.schema.id;
  }
  void operator()(const SetCurrentSchema& set) {
    write("set-current-schema", "schema-id", added_schema_ == set.schema_id ? last_added : set.schema_id);
  }
  void operator()(const AddSpec& add) {
    write("add-spec", "spec", spec_to_json(add.spec));
    added_spec_ = add.spec.id;
  }
  void operator()(const SetDefaultSpec& set) {
    write("set-default-spec", "spec-id", added_spec_ == set.spec_id ? last_added : set.spec_id);
  }
  void operator()(const AddSortOrder& add) {
    write("add-sort-order", "sort-order", sort_order_to_json(add.order));
    added_order_ = add.order.id;
  }
  void operator()(const SetDefaultSortOrder& set) {
    // A table that was created sorted lacks the unsorted order. Adding it again does nothing.
    if (set.order_id == 0 && added_order_ != 0) (*this)(AddSortOrder{});
    const bool is_new = set.order_id != 0 && added_order_ == set.order_id;
    write("set-default-sort-order", "sort-order-id", is_new ? last_added : set.order_id);
  }
  void operator()(const AddSnapshot& add) {
    write("add-snapshot", "snapshot", snapshot_to_json(add.snapshot));
  }
  void operator()(const SetSnapshotRef& set) {
    write("set-snapshot-ref", "ref-name", set.name).update(ref_to_json(set.ref));
  }
  void operator()(const RemoveSnapshotRef& remove) { write("remove-snapshot-ref", "ref-name", remove.name); }
  /// Servers built on Iceberg before 1.9 take only one id in an update. Those built on iceberg-rust keep a
  /// removed snapshot's statistics unless they are told otherwise.
  void operator()(const RemoveSnapshots& remove) {
    const std::set<std::int64_t> ids(remove.snapshot_ids.begin(), remove.snapshot_ids.end());
    const auto remove_files = [&](const char* action, const std::vector<StatisticsFile>& files) {
      for (const StatisticsFile& file : files) {
        if (ids.contains(file.snapshot_id)) write(action, "snapshot-id", file.snapshot_id);
      }
    };
    assert(base_ != nullptr);
    remove_files("remove-statistics", base_->statistics);
    remove_files("remove-partition-statistics", base_->partition_statistics);
    for (const std::int64_t id : remove.snapshot_ids)
      write("remove-snapshots", "snapshot-ids", Json::array({id}));
  }
  void operator()(const SetProperties& set) { write("set-properties", "updates", set.updates); }
  void operator()(const RemoveProperties& remove) { write("remove-properties", "removals", remove.removals); }

  /// Servers built on Iceberg before 1.8 insist on the snapshot's id beside the file.
  void operator()(const SetStatistics& set) {
    write("set-statistics", "statistics", Json::parse(set.file.json))["snapshot-id"] = set.file.snapshot_id;
  }
  void operator()(const SetPartitionStatistics& set) {
    write("set-partition-statistics", "partition-statistics", Json::parse(set.file.json));
  }
  void operator()(const RemoveSchemas& remove) { write("remove-schemas", "schema-ids", remove.schema_ids); }
  void operator()(const RemoveSpecs& remove) { write("remove-partition-specs", "spec-ids", remove.spec_ids); }
  void operator()(const UpgradeFormatVersion& upgrade) {
    write("upgrade-format-version", "format-version", upgrade.format_version);
  }

  Json finish() && { return std::move(list_); }

 private:
  Json& write(const char* action, const char* key, Json value) {
    list_.push_back({{"action", action}, {key, std::move(value)}});
    return list_.back();
  }

  Json list_ = Json::array();
  int last_column_id_;
  const TableMetadata* base_;
  std::optional<int> added_schema_;
  std::optional<int> added_spec_;
  std::optional<int> added_order_;
};

}  // namespace

std::string commit_body(const TableId& id, const TableChange& change, const TableMetadata* base) {
  UpdateWriter updates(change.requirements.last_assigned_field_id.value_or(0), base);
  for (const TableUpdate& update : change.updates) std::visit(updates, update);
  return exact_text({{"identifier", identifier(id)},
                     {"requirements", requirements_json(change.requirements)},
                     {"updates", std::move(updates).finish()}});
}

std::string create_table_body(const TableId& id, const NewTable& table) {
  Json body = {{"name", id.name},
               {"schema", schema_to_json(table.schema)},
               {"partition-spec", spec_to_json(table.spec)},
               {"write-order", sort_order_to_json(table.order)},
               {"stage-create", false},
               {"properties", table.properties}};
  body["properties"][table_property::format_version.key] = std::to_string(table.format_version);
  if (!table.location.empty()) body["location"] = table.location;
  return exact_text(body);
}

std::string create_namespace_body(const NamespaceLevels& ns) {
  return exact_text({{"namespace", ns}, {"properties", Json::object()}});
}

std::string register_body(const TableId& id, const std::string& metadata_location, bool overwrites) {
  Json body = {{"name", id.name}, {"metadata-location", metadata_location}};
  if (overwrites) body["overwrite"] = true;
  return exact_text(body);
}

std::string rename_body(const TableId& from, const TableId& to) {
  return exact_text({{"source", identifier(from)}, {"destination", identifier(to)}});
}

std::string sign_body(const io::HttpRequest& request, std::string_view region, const Properties& properties) {
  Json headers = Json::object();
  for (const auto& [name, value] : request.headers) headers[name] = Json::array({value});
  Json body = {
      {"region", region}, {"uri", request.url}, {"method", request.method}, {"headers", std::move(headers)}};
  if (!properties.empty()) body["properties"] = properties;
  // Only the body of a batch delete says which objects it is about.
  if (request.url.ends_with("?delete") || request.url.ends_with("?delete=")) body["body"] = request.body;
  return exact_text(body);
}

}  // namespace icekeel::catalog
