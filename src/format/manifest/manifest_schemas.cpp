#include "format/manifest/manifest_schemas.h"

#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/avro/writer_schema.h"
#include "format/json/json_writers.h"
#include "format/table_properties.h"

namespace icekeel::inline format {
namespace {

using enum TypeKind;

Field required(int id, const char* name, TypeKind kind, std::vector<Field> parts = {}) {
  return {.id = id, .name = name, .type = {.kind = kind, .fields = std::move(parts)}, .required = true};
}

Field optional(int id, const char* name, TypeKind kind, std::vector<Field> parts = {}) {
  return {.id = id, .name = name, .type = {.kind = kind, .fields = std::move(parts)}};
}

Field by_column(int id, const char* name, int key_id, TypeKind value) {
  return optional(id, name, map, {required(key_id, "key", int32), required(key_id + 1, "value", value)});
}

std::vector<Field> file_fields(int version, std::vector<Field> partition_tuple) {
  std::vector<Field> fields;
  if (version > 1) fields.push_back(required(134, "content", int32));
  fields.push_back(required(100, "file_path", string));
  fields.push_back(required(101, "file_format", string));
  fields.push_back(required(102, "partition", structure, std::move(partition_tuple)));
  fields.push_back(required(103, "record_count", int64));
  fields.push_back(required(104, "file_size_in_bytes", int64));
  if (version == 1) fields.push_back(required(105, "block_size_in_bytes", int64));
  fields.push_back(by_column(108, "column_sizes", 117, int64));
  fields.push_back(by_column(109, "value_counts", 119, int64));
  fields.push_back(by_column(110, "null_value_counts", 121, int64));
  fields.push_back(by_column(137, "nan_value_counts", 138, int64));
  fields.push_back(by_column(125, "lower_bounds", 126, binary));
  fields.push_back(by_column(128, "upper_bounds", 129, binary));
  fields.push_back(optional(131, "key_metadata", binary));
  fields.push_back(optional(132, "split_offsets", list, {required(133, "element", int64)}));
  if (version > 1) fields.push_back(optional(135, "equality_ids", list, {required(136, "element", int32)}));
  fields.push_back(optional(140, "sort_order_id", int32));
  if (version > 2) fields.push_back(optional(142, "first_row_id", int64));
  if (version > 1) fields.push_back(optional(143, "referenced_data_file", string));
  if (version > 2) fields.push_back(optional(144, "content_offset", int64));
  if (version > 2) fields.push_back(optional(145, "content_size_in_bytes", int64));
  return fields;
}

Codec avro_codec(const TableMetadata& table) {
  const std::string name = lowercase(table_property::avro_codec.read(table.properties));
  if (name == "uncompressed") return Codec::none;
  return name == "zstd" ? Codec::zstd : name == "snappy" ? Codec::snappy : Codec::deflate;
}

}  // namespace

std::vector<Field> partition_tuple_fields(const PartitionSpec& spec) {
  std::vector<Field> fields;
  for (const PartitionField& field : spec.fields) {
    fields.push_back({.id = field.id, .name = field.name, .type = field.type});
    if (field.type.kind != unknown) continue;
    if (field.transform.kind != TransformKind::always_null) {
      throw Error(
          ErrorKind::unsupported,
          fmt::format("the type of the partition field '{}' of spec {} is not known", field.name, spec.id),
          "Its transform is unknown, or no schema has its column. Rewrite these files with the engine "
          "that wrote them.");
    }
    fields.back().type.kind = int32;
  }
  return fields;
}

std::vector<Field> manifest_entry_fields(int format_version, std::vector<Field> partition_tuple) {
  std::vector<Field> fields = {required(0, "status", int32), optional(1, "snapshot_id", int64)};
  if (format_version > 1) fields.push_back(optional(3, "sequence_number", int64));
  if (format_version > 1) fields.push_back(optional(4, "file_sequence_number", int64));
  fields.push_back(
      required(2, "data_file", structure, file_fields(format_version, std::move(partition_tuple))));
  return fields;
}

std::vector<Field> manifest_list_fields(int format_version) {
  const auto count = [&](int id, const char* name, TypeKind kind) {
    return format_version == 1 ? optional(id, name, kind) : required(id, name, kind);
  };
  const Field summaries =
      optional(507, "partitions", list,
               {required(508, "element", structure,
                         {required(509, "contains_null", boolean), optional(518, "contains_nan", boolean),
                          optional(510, "lower_bound", binary), optional(511, "upper_bound", binary)})});
  std::vector<Field> fields = {required(500, "manifest_path", string),
                               required(501, "manifest_length", int64),
                               required(502, "partition_spec_id", int32)};
  if (format_version > 1) {
    fields.push_back(required(517, "content", int32));
    fields.push_back(required(515, "sequence_number", int64));
    fields.push_back(required(516, "min_sequence_number", int64));
  }
  fields.push_back(required(503, "added_snapshot_id", int64));
  fields.push_back(count(504, "added_files_count", int32));
  fields.push_back(count(505, "existing_files_count", int32));
  fields.push_back(count(506, "deleted_files_count", int32));
  if (format_version == 1) fields.push_back(summaries);
  fields.push_back(count(512, "added_rows_count", int64));
  fields.push_back(count(513, "existing_rows_count", int64));
  fields.push_back(count(514, "deleted_rows_count", int64));
  if (format_version > 1) fields.push_back(summaries);
  fields.push_back(optional(519, "key_metadata", binary));
  if (format_version > 2) fields.push_back(optional(520, "first_row_id", int64));
  return fields;
}

avro::Writer start_metadata_avro(const TableMetadata& table, std::string_view record_name,
                                 const std::vector<Field>& fields, Properties header) {
  header["format-version"] = std::to_string(table.format_version);
  header["iceberg.schema"] = to_text(schema_to_json({.fields = fields}));
  return {avro::schema_json(record_name, fields), std::move(header), avro_codec(table)};
}

}  // namespace icekeel::inline format
