#include "format/json/metadata_json.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "format/compression.h"
#include "format/json/schema_json.h"

namespace icekeel::inline format {
namespace {

/// Parses each item of a list, and names the item in any error.
template <typename Parse>
auto parse_list(const JsonObject& parent, std::string_view key, Parse parse) {
  std::vector<std::invoke_result_t<Parse, JsonElement>> parsed;
  for (const JsonElement item : parent.items(key)) {
    try {
      parsed.push_back(parse(item));
    } catch (Error& error) {
      error.add_context(fmt::format("{}[{}]", key, parsed.size()));
      throw;
    }
  }
  return parsed;
}

int parse_format_version(const JsonObject& root) {
  if (!root.has("format-version")) fail_invalid("not Iceberg table metadata: 'format-version' is missing");
  if (root.has("view-uuid")) throw Error(ErrorKind::unsupported, "this is an Iceberg view, not a table");
  const int version = root.integer("format-version");
  if (version < 1 || version > newest_format_version) {
    throw Error(ErrorKind::unsupported, fmt::format("format-version {} is not supported", version),
                fmt::format("This release of icekeel reads format versions 1 to {}.", newest_format_version));
  }
  if (version > 1) {
    for (const std::string_view key : {"table-uuid", "last-sequence-number", "schemas", "partition-specs",
                                       "last-partition-id", "sort-orders"}) {
      if (!root.has(key)) fail_invalid("'{}' is missing, and format version {} requires it", key, version);
    }
  }
  return version;
}

void parse_schemas(const JsonObject& root, TableMetadata& metadata) {
  if (root.has("schemas") && (metadata.format_version > 1 || root.has("current-schema-id"))) {
    metadata.schemas = parse_list(root, "schemas", parse_schema);
    metadata.current_schema_id = root.integer("current-schema-id");
  } else {
    const JsonElement schema = root.at("schema");
    metadata.schemas.push_back(with_context("schema", [&] { return parse_schema(schema); }));
    metadata.current_schema_id = metadata.schemas.front().id;
  }
  if (metadata.find_schema(metadata.current_schema_id) == nullptr) {
    fail_invalid("current-schema-id {} is not among the schemas", metadata.current_schema_id);
  }
}

void parse_specs(const JsonObject& root, TableMetadata& metadata) {
  if (root.has("partition-specs") && (metadata.format_version > 1 || root.has("default-spec-id"))) {
    metadata.specs = parse_list(root, "partition-specs", parse_partition_spec);
    metadata.default_spec_id = root.integer("default-spec-id");
  } else {
    const JsonElement fields = root.at("partition-spec");
    metadata.specs.push_back(
        {.fields = with_context("partition-spec", [&] { return parse_partition_fields(fields); })});
  }
  if (metadata.find_spec(metadata.default_spec_id) == nullptr) {
    fail_invalid("default-spec-id {} is not among the partition specs", metadata.default_spec_id);
  }
  bind_specs(metadata.specs, metadata);

  int highest_id = 999;
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields) highest_id = std::max(highest_id, field.id);
  }
  metadata.last_partition_id = root.optional_integer("last-partition-id").value_or(highest_id);
}

void parse_sort_orders(const JsonObject& root, TableMetadata& metadata) {
  metadata.sort_orders = parse_list(root, "sort-orders", parse_sort_order);
  metadata.default_sort_order_id = root.optional_integer("default-sort-order-id").value_or(0);
  if (metadata.find_sort_order(metadata.default_sort_order_id) != nullptr) return;
  if (metadata.default_sort_order_id != 0) {
    fail_invalid("default-sort-order-id {} is not among the sort orders", metadata.default_sort_order_id);
  }
  metadata.sort_orders.emplace_back();  // Order 0 is always the unsorted one.
}

bool is_beyond_int64(JsonElement number) {
  return number.is_uint64() && !number.is_int64();
}

std::int64_t snapshot_id(const JsonObject& object, std::string_view key = "snapshot-id") {
  const JsonElement id = object.at(key);
  return is_beyond_int64(id) ? static_cast<std::int64_t>(id.get_uint64().value()) : as_int64(id, key);
}

std::optional<std::int64_t> optional_snapshot_id(const JsonObject& object, std::string_view key) {
  const auto id = object.has(key) ? std::optional(snapshot_id(object, key)) : std::nullopt;
  return id == -1 ? std::nullopt : id;
}

Snapshot parse_snapshot(JsonElement element) {
  const JsonObject object(element, "a snapshot");
  Snapshot snapshot{.id = snapshot_id(object),
                    .parent_id = optional_snapshot_id(object, "parent-snapshot-id"),
                    .sequence_number = object.optional_quantity("sequence-number").value_or(0),
                    .timestamp_ms = object.quantity("timestamp-ms"),
                    .manifest_list = object.optional_text("manifest-list").value_or(""),
                    .summary = object.properties("summary"),
                    .schema_id = object.optional_integer("schema-id"),
                    .first_row_id = object.optional_int64("first-row-id"),
                    .added_rows = object.optional_int64("added-rows"),
                    .key_id = object.optional_text("key-id")};
  if (!snapshot.parent_id)
    snapshot.parent_id = find_property(snapshot.summary, expired_parent_key).and_then(parse_integer);
  if (snapshot.manifest_list.empty()) {
    if (!object.has("manifests")) fail_invalid("'manifest-list' is missing");
    for (const JsonElement path : object.items("manifests")) {
      snapshot.inline_manifests.emplace_back(as_text(path, "manifests"));
    }
  }
  for (const Operation operation : {Operation::append, Operation::replace, Operation::remove}) {
    if (find_property(snapshot.summary, "operation") == to_string(operation)) snapshot.operation = operation;
  }
  return snapshot;
}

void parse_snapshots(const JsonObject& root, TableMetadata& metadata) {
  metadata.snapshots = parse_list(root, "snapshots", parse_snapshot);
  metadata.has_unsigned_ids = std::ranges::any_of(root.items("snapshots"), [](JsonElement snapshot) {
    return is_beyond_int64(JsonObject(snapshot, "a snapshot").at("snapshot-id"));
  });
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!metadata.snapshot_positions.emplace(snapshot.id, metadata.position_of(snapshot)).second) {
      fail_invalid("two snapshots have the id {}", snapshot.id);
    }
  }
}

SnapshotRef parse_ref(JsonElement element) {
  const JsonObject object(element, "a ref");
  const std::string type = lowercase(object.text("type"));
  if (type != "branch" && type != "tag") fail_invalid("'type' must be branch or tag");
  const auto setting = [&](std::string_view key) {
    return object.optional_int64(key).transform([&](std::int64_t number) {
      if (number < 0) fail_invalid("'{}' must not be negative", key);
      return number;
    });
  };
  return {.snapshot_id = snapshot_id(object),
          .is_branch = type == "branch",
          .min_snapshots_to_keep = setting("min-snapshots-to-keep"),
          .max_snapshot_age_ms = setting("max-snapshot-age-ms"),
          .max_ref_age_ms = setting("max-ref-age-ms")};
}

void parse_refs(const JsonObject& root, TableMetadata& metadata) {
  if (const auto refs = root.find("refs")) {
    for (const auto [name, ref] : JsonObject(*refs, "'refs'").members()) {
      const SnapshotRef parsed = with_context(fmt::format("refs.{}", name), [&] { return parse_ref(ref); });
      if (parsed.snapshot_id != -1) metadata.refs.emplace(name, parsed);
    }
  }
  auto& current = metadata.current_snapshot_id = optional_snapshot_id(root, "current-snapshot-id");
  if (const auto main = metadata.refs.find(main_branch); main != metadata.refs.end()) {
    if (current && *current != main->second.snapshot_id) {
      fail_invalid("current-snapshot-id is {}, but the main branch is at {}", *current,
                   main->second.snapshot_id);
    }
    current = main->second.snapshot_id;
  } else if (current) {
    metadata.refs.emplace(main_branch, SnapshotRef{.snapshot_id = *current});
  }
  if (current && metadata.current_snapshot() == nullptr) {
    fail_invalid("the current snapshot, {}, is not among the snapshots", *current);
  }
}

void parse_logs(const JsonObject& root, TableMetadata& metadata) {
  metadata.snapshot_log = parse_list(root, "snapshot-log", [](JsonElement element) {
    const JsonObject entry(element, "a log entry");
    return SnapshotLogEntry{entry.quantity("timestamp-ms"), snapshot_id(entry)};
  });
  metadata.metadata_log = parse_list(root, "metadata-log", [](JsonElement element) {
    const JsonObject entry(element, "a log entry");
    return MetadataLogEntry{entry.quantity("timestamp-ms"), entry.text("metadata-file")};
  });
}

StatisticsFile parse_statistics_file(JsonElement element) {
  const JsonObject file(element, "a statistics file");
  return {snapshot_id(file), file.text("statistics-path"), file.quantity("file-size-in-bytes"),
          simdjson::minify(element)};
}

TableMetadata parse_plain(std::string_view text) {
  const JsonDocument document(text);
  const JsonObject root(document.root(), "table metadata");
  TableMetadata metadata{.format_version = parse_format_version(root),
                         .uuid = root.optional_text("table-uuid"),
                         .location = root.text("location"),
                         .last_sequence_number = root.optional_quantity("last-sequence-number").value_or(0),
                         .last_updated_ms = root.quantity("last-updated-ms"),
                         .last_column_id = root.integer("last-column-id"),
                         .next_row_id = root.optional_int64("next-row-id"),
                         .properties = root.properties("properties")};
  parse_schemas(root, metadata);
  parse_specs(root, metadata);
  parse_sort_orders(root, metadata);
  parse_snapshots(root, metadata);
  parse_refs(root, metadata);
  parse_logs(root, metadata);
  metadata.statistics = parse_list(root, "statistics", parse_statistics_file);
  metadata.partition_statistics = parse_list(root, "partition-statistics", parse_statistics_file);
  metadata.has_encryption_keys = !root.items("encryption-keys").empty();
  return metadata;
}

}  // namespace

TableMetadata parse_table_metadata(std::string_view file) {
  if (file.empty()) fail_invalid("the file is empty");
  return is_gzip(file) ? parse_plain(gunzip(file)) : parse_plain(file);
}

PartitionSpec parse_manifest_spec(std::string_view json, int spec_id, const TableMetadata& metadata) {
  const JsonDocument document(json);
  // The spec asks for the bare list of fields; some writers store the whole object.
  const JsonElement root = document.root();
  PartitionSpec spec{
      .id = spec_id,
      .fields = parse_partition_fields(root.is_object() ? JsonObject(root, "").at("fields") : root)};
  bind_specs({&spec, 1}, metadata);
  return spec;
}

}  // namespace icekeel::inline format
