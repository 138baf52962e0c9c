#include "query/metadata_views.h"

#include <algorithm>
#include <ranges>

#include "base/json/json.h"
#include "base/text.h"
#include "query/json_batches.h"

namespace icekeel::query {
namespace {

using enum TypeKind;
using Fields = std::vector<Field>;

constexpr std::string_view athena_size = "total_size";
constexpr std::string_view spark_size = "total_data_file_size_in_bytes";

Field column(std::string name, TypeKind kind, Fields members = {}) {
  return {.name = std::move(name), .type = {.kind = kind, .fields = std::move(members)}};
}

/// From "name type, name type", in the spec's primitive types.
Fields columns(std::string_view declaration) {
  Fields fields;
  for (const std::string& item : split(declaration, ',')) {
    const std::vector<std::string> words = split(trim(item), ' ');
    fields.push_back({.name = words.at(0), .type = parse_primitive_type(words.at(1))});
  }
  return fields;
}

/// The fields of every spec, if there are any. Years, months and hours are text, as `inspect` shows them.
Fields partition_column(const TableMetadata& table) {
  Fields fields;
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind == TransformKind::always_null) continue;
      const bool is_text = field.type.kind == unknown ||
                           (field.transform.is_temporal() && field.transform.kind != TransformKind::day);
      const Type type = is_text ? Type{.kind = string} : field.type;
      const auto known = std::ranges::find(fields, field.name, &Field::name);
      if (known == fields.end()) {
        fields.push_back({.name = field.name, .type = type});
      } else if (to_string(known->type) != to_string(type)) {
        known->type = {.kind = string};
      }
    }
  }
  return fields.empty() ? Fields{} : Fields{column("partition", structure, std::move(fields))};
}

Field readable_metrics(const Schema& schema) {
  Fields leaves;
  for (const Column& leaf : all_columns(schema)) {
    const Type& type = leaf.field->type;
    if (type.is_nested()) continue;
    const bool is_text = std::ranges::contains(std::array{unknown, variant, geometry, geography}, type.kind);
    Fields metrics =
        columns("column_size long, value_count long, null_value_count long, nan_value_count long");
    for (const char* bound : {"lower_bound", "upper_bound"})
      metrics.push_back({.name = bound, .type = is_text ? Type{.kind = string} : type});
    leaves.push_back(column(leaf.name(), structure, std::move(metrics)));
  }
  return column("readable_metrics", structure, std::move(leaves));
}

Fields data_file_columns(const TableMetadata& table) {
  Fields fields = columns("content int, file_path string, file_format string, spec_id int");
  fields.append_range(partition_column(table));
  fields.append_range(columns("record_count long, file_size_in_bytes long"));
  for (const char* name : {"column_sizes", "value_counts", "null_value_counts", "nan_value_counts"})
    fields.push_back(column(name, map, columns("key int, value long")));
  for (const char* name : {"lower_bounds", "upper_bounds"})
    fields.push_back(column(name, map, columns("key int, value string")));
  fields.push_back(column("key_metadata", string));
  fields.push_back(column("split_offsets", list, columns("element long")));
  fields.push_back(column("equality_ids", list, columns("element int")));
  fields.append_range(
      columns("sort_order_id int, first_row_id long, referenced_data_file string, "
              "content_offset long, content_size_in_bytes long"));
  return fields;
}

Fields file_columns(const table::ViewRequest& request) {
  Fields fields = data_file_columns(request.table.metadata);
  fields.push_back(readable_metrics(request.schema()));
  return fields;
}

Fields entry_columns(const table::ViewRequest& request) {
  Fields fields = columns("status int, snapshot_id long, sequence_number long, file_sequence_number long");
  fields.push_back(column("data_file", structure, data_file_columns(request.table.metadata)));
  fields.push_back(readable_metrics(request.schema()));
  return fields;
}

Fields partition_columns(const table::ViewRequest& request) {
  Fields fields = partition_column(request.table.metadata);
  fields.append_range(
      columns("spec_id int, record_count long, file_count long, total_data_file_size_in_bytes long, "
              "position_delete_record_count long, position_delete_file_count long, "
              "equality_delete_record_count long, equality_delete_file_count long, "
              "last_updated_at timestamptz, last_updated_snapshot_id long"));
  return fields;
}

Fields manifest_columns(const table::ViewRequest& /*request*/) {
  Fields fields = columns(
      "content int, path string, length long, partition_spec_id int, added_snapshot_id long, "
      "added_data_files_count long, existing_data_files_count long, deleted_data_files_count long, "
      "added_delete_files_count long, existing_delete_files_count long, "
      "deleted_delete_files_count long, added_rows_count long, existing_rows_count long, "
      "deleted_rows_count long");
  const Fields summary =
      columns("contains_null boolean, contains_nan boolean, lower_bound string, upper_bound string");
  fields.push_back(column("partition_summaries", list, {column("element", structure, summary)}));
  fields.append_range(columns("sequence_number long, min_sequence_number long, first_row_id long"));
  return fields;
}

Fields all_manifest_columns(const table::ViewRequest& request) {
  Fields fields = manifest_columns(request);
  fields.push_back(column("reference_snapshot_id", int64));
  return fields;
}

Fields snapshot_columns(const table::ViewRequest& /*request*/) {
  Fields fields = columns(
      "committed_at timestamptz, snapshot_id long, parent_id long, operation string, manifest_list string");
  fields.push_back(column("summary", map, columns("key string, value string")));
  fields.append_range(columns("sequence_number long, schema_id int, first_row_id long, added_rows long"));
  return fields;
}

Fields history_columns(const table::ViewRequest& /*request*/) {
  return columns(
      "made_current_at timestamptz, snapshot_id long, parent_id long, is_current_ancestor boolean");
}

Fields ref_columns(const table::ViewRequest& /*request*/) {
  return columns(
      "name string, type string, snapshot_id long, max_reference_age_in_ms long, "
      "min_snapshots_to_keep long, max_snapshot_age_in_ms long");
}

Fields log_columns(const table::ViewRequest& /*request*/) {
  return columns(
      "timestamp timestamptz, file string, latest_snapshot_id long, latest_schema_id int, "
      "latest_sequence_number long");
}

Fields property_columns(const table::ViewRequest& /*request*/) {
  return columns("key string, value string");
}

enum class Rows : std::uint8_t { all, data_files, delete_files, of_every_snapshot };

struct SqlView {
  std::string_view name;
  /// The view of `inspect` that it takes `rows` from.
  std::string_view source;
  Fields (*columns)(const table::ViewRequest& request);
  Rows rows = Rows::all;
};

constexpr std::array<SqlView, 15> sql_views = {{
    {"files", "files", file_columns},
    {"data_files", "files", file_columns, Rows::data_files},
    {"delete_files", "files", file_columns, Rows::delete_files},
    {"all_files", "all-files", file_columns},
    {"all_data_files", "all-files", file_columns, Rows::data_files},
    {"all_delete_files", "all-files", file_columns, Rows::delete_files},
    {"entries", "entries", entry_columns},
    {"partitions", "partitions", partition_columns},
    {"manifests", "manifests", manifest_columns},
    {"all_manifests", "manifests", all_manifest_columns, Rows::of_every_snapshot},
    {"snapshots", "snapshots", snapshot_columns},
    {"history", "history", history_columns},
    {"refs", "refs", ref_columns},
    {"metadata_log_entries", "metadata-log", log_columns},
    {"properties", "properties", property_columns},
}};

const SqlView& find_sql_view(std::string_view name) {
  const auto* view = std::ranges::find(sql_views, lowercase(name), &SqlView::name);
  if (view != sql_views.end()) return *view;
  throw Error(ErrorKind::usage, fmt::format("'{}' is not a metadata view", name),
              suggest_one_of(name, metadata_view_names()));
}

void produce(const SqlView& view, const table::ViewRequest& request, const table::RowSink& sink) {
  const table::View& source = table::find_view(view.source);
  if (view.rows != Rows::of_every_snapshot) {
    return source.produce(request, [&](const Json& row) {
      if (view.rows == Rows::all || (row.at("content") == 0) == (view.rows == Rows::data_files)) sink(row);
    });
  }
  for (const Snapshot& snapshot : request.table.metadata.snapshots) {
    source.produce({request.table, &snapshot, true, request.workers, request.events}, [&](Json row) {
      row["reference_snapshot_id"] = snapshot.id;
      sink(row);
    });
  }
}

}  // namespace

std::vector<std::string> metadata_view_names() {
  return {std::from_range,
          sql_views | std::views::transform([](auto& view) { return std::string(view.name); })};
}

std::vector<Field> metadata_view_columns(std::string_view name, const table::ViewRequest& request,
                                         bool is_athena) {
  Fields fields = find_sql_view(name).columns(request);
  const auto size = std::ranges::find(fields, spark_size, &Field::name);
  if (is_athena && size != fields.end()) size->name = athena_size;
  return fields;
}

std::vector<rows::Batch> read_metadata_view(std::string_view name, const table::ViewRequest& request,
                                            const std::vector<Field>& columns) {
  Fields keys = columns;
  for (Field& key : keys) {
    if (key.name == athena_size) key.name = spark_size;
  }
  JsonBatches batches(std::move(keys));
  produce(find_sql_view(name), request, [&](const Json& row) { batches.add(row); });
  return batches.finish();
}

}  // namespace icekeel::query
