#include <algorithm>
#include <unordered_set>

#include "base/json/json.h"
#include "base/secret_text.h"
#include "base/text.h"
#include "format/history.h"
#include "table/views/producers.h"

namespace icekeel::table {
namespace {

/// The text was already parsed once with a depth limit, so the recursion here is bounded.
Json default_json(const std::optional<std::string>& text) {
  return text ? Json::parse(*text, nullptr, /*allow_exceptions=*/false) : Json();
}

Json partitioning_of(int column_id, const PartitionSpec& spec) {
  std::vector<std::string> transforms;
  for (const PartitionField& field : spec.fields) {
    if (field.transform.kind != TransformKind::always_null &&
        std::ranges::contains(field.source_ids, column_id)) {
      transforms.push_back(to_string(field.transform));
    }
  }
  return transforms.empty() ? Json() : Json(join(transforms, ", "));
}

Json sorting_of(int column_id, const SortOrder& order, const Schema& schema) {
  std::vector<std::string> terms;
  for (std::size_t rank = 1; const SortField& field : order.fields) {
    if (std::ranges::contains(field.source_ids, column_id)) {
      terms.push_back(fmt::format("{}: {}", rank, describe(SortOrder{.fields = {field}}, schema)));
    }
    ++rank;
  }
  return terms.empty() ? Json() : Json(join(terms, ", "));
}

}  // namespace

void produce_schema(const ViewRequest& request, const RowSink& sink) {
  const TableMetadata& metadata = request.table.metadata;
  const Schema& schema = request.schema();
  for (const Column& column : all_columns(schema)) {
    const Field& field = *column.field;
    sink({{"id", field.id},
          {"name", column.name()},
          {"type", to_string(field.type)},
          {"required", field.required},
          {"identifier", std::ranges::contains(schema.identifier_field_ids, field.id)},
          {"partition", partitioning_of(field.id, metadata.default_spec())},
          {"sort", sorting_of(field.id, *metadata.find_sort_order(metadata.default_sort_order_id), schema)},
          {"initial_default", default_json(field.initial_default)},
          {"write_default", default_json(field.write_default)},
          {"doc", or_null(field.doc)}});
  }
}

void produce_properties(const ViewRequest& request, const RowSink& sink) {
  for (const auto& [key, value] : request.table.metadata.properties) {
    sink({{"key", key}, {"value", shown_value(key, value)}});
  }
}

void produce_snapshots(const ViewRequest& request, const RowSink& sink) {
  for (const Snapshot& snapshot : request.table.metadata.snapshots) {
    Json summary = Json::object();
    for (const auto& [key, value] : snapshot.summary) {
      if (key != "operation") summary[key] = shown_value(key, value);
    }
    sink({{"committed_at", instant_json(snapshot.timestamp_ms)},
          {"snapshot_id", request.id_json(snapshot.id)},
          {"parent_id", request.id_json(snapshot.parent_id)},
          {"operation", snapshot.summary.empty() ? Json() : Json(to_string(snapshot.operation))},
          {"manifest_list", snapshot.manifest_list.empty() ? Json() : Json(snapshot.manifest_list)},
          {"summary", std::move(summary)},
          {"sequence_number", snapshot.sequence_number},
          {"schema_id", or_null(snapshot.schema_id)},
          {"first_row_id", or_null(snapshot.first_row_id)},
          {"added_rows", or_null(snapshot.added_rows)}});
  }
}

void produce_history(const ViewRequest& request, const RowSink& sink) {
  const TableMetadata& metadata = request.table.metadata;
  const auto chain = ancestors(metadata, request.snapshot);
  const std::unordered_set<const Snapshot*> is_ancestor(chain.begin(), chain.end());
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    const Snapshot* snapshot = metadata.find_snapshot(entry.snapshot_id);
    sink({{"made_current_at", instant_json(entry.timestamp_ms)},
          {"snapshot_id", request.id_json(entry.snapshot_id)},
          {"parent_id", request.id_json(snapshot != nullptr ? snapshot->parent_id : std::nullopt)},
          {"is_current_ancestor", is_ancestor.contains(snapshot)}});
  }
}

void produce_refs(const ViewRequest& request, const RowSink& sink) {
  for (const auto& [name, ref] : request.table.metadata.refs) {
    sink({{"name", name},
          {"type", uppercase(ref.type())},
          {"snapshot_id", request.id_json(ref.snapshot_id)},
          {"max_reference_age_in_ms", or_null(ref.max_ref_age_ms)},
          {"min_snapshots_to_keep", or_null(ref.min_snapshots_to_keep)},
          {"max_snapshot_age_in_ms", or_null(ref.max_snapshot_age_ms)}});
  }
}

void produce_metadata_log(const ViewRequest& request, const RowSink& sink) {
  const TableMetadata& metadata = request.table.metadata;
  std::vector<MetadataLogEntry> entries = metadata.metadata_log;
  entries.push_back({metadata.last_updated_ms, request.table.metadata_location});
  for (const MetadataLogEntry& entry : entries) {
    const Snapshot* latest = metadata.find_snapshot(snapshot_id_as_of(metadata, entry.timestamp_ms));
    sink({{"timestamp", instant_json(entry.timestamp_ms)},
          {"file", entry.file},
          {"latest_snapshot_id", latest != nullptr ? request.id_json(latest->id) : Json()},
          {"latest_schema_id", latest != nullptr ? or_null(latest->schema_id) : Json()},
          {"latest_sequence_number", latest != nullptr ? Json(latest->sequence_number) : Json()}});
  }
}

}  // namespace icekeel::table
