#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "base/error.h"
#include "base/json/access.h"
#include "base/json/json.h"
#include "rows/arrow_types.h"
#include "rows/read/parquet/parquet_fields.h"
#include "rows/read/parquet/parquet_input.h"

namespace icekeel::rows {
namespace {

/// Returns a name such as "EPSG:3857" for a reference system in PROJJSON.
std::string name_of_projection(const Json& projection) {
  const Json& authority = value_at_path(projection, "/id/authority");
  const Json& code = value_at_path(projection, "/id/code");
  if (!authority.is_string() || code.is_null()) return "srid:0";  // The usual name for an unknown one.
  return authority.get<std::string>() + ":" + (code.is_string() ? code.get<std::string>() : to_text(code));
}

Type spatial_type(TypeKind kind, std::string crs, std::string_view algorithm) {
  if (crs.starts_with('{')) crs = name_of_projection(parse_bounded_json(crs));
  if (algorithm == "spherical") algorithm = {};
  // Parquet always puts the longitude first, so these two systems are equivalent.
  if (crs.empty() || crs == "OGC:CRS84" || crs == "EPSG:4326") crs = algorithm.empty() ? "" : "OGC:CRS84";
  return {.kind = kind, .crs = std::move(crs), .algorithm = std::string(algorithm)};
}

/// GeoParquet stores geometries as plain bytes, and describes them in the footer's key-value metadata.
void apply_geo_note(const Json& note, std::vector<Field>& columns) {
  for (Field& column : columns) {
    const Json& described = member_or_null(member_or_null(note, "columns"), column.name);
    if (column.type.kind != TypeKind::binary || member_or_null(described, "encoding") != "WKB") continue;
    const bool is_round = member_or_null(described, "edges") == "spherical";
    column.type = spatial_type(is_round ? TypeKind::geography : TypeKind::geometry,
                               described.contains("crs") ? name_of_projection(described["crs"]) : "", "");
  }
}

Type primitive_of(const arrow::DataType& type, const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& logical = *column.logical_type();
  if (logical.is_geometry())
    return spatial_type(TypeKind::geometry, static_cast<const parquet::GeometryLogicalType&>(logical).crs(),
                        "");
  if (logical.is_geography()) {
    const auto& geography = static_cast<const parquet::GeographyLogicalType&>(logical);
    return spatial_type(TypeKind::geography, geography.crs(), geography.algorithm_name());
  }
  if (logical.is_UUID()) return {.kind = TypeKind::uuid};
  // Spark and Hive use INT96 for timestamps with a zone.
  if (column.physical_type() == parquet::Type::INT96) return {.kind = TypeKind::timestamptz};
  if (type.id() == arrow::Type::UINT64) return {.kind = TypeKind::int64};
  if (type.id() == arrow::Type::HALF_FLOAT) return {.kind = TypeKind::float32};
  return primitive_type_of(type);
}

bool is_stored_variant(const StoredField& stored, const arrow::DataType& type) {
  const auto has_bytes = [&](const char* name) {
    const auto part = static_cast<const arrow::StructType&>(type).GetFieldByName(name);
    return part && part->type()->id() == arrow::Type::BINARY;
  };
  const auto is_part = [](const StoredField& part) {
    return !part.id && (part.name == "metadata" || part.name == "value" || part.name == "typed_value");
  };
  return has_bytes("metadata") && has_bytes("value") && std::ranges::all_of(stored.children, is_part);
}

Field column_of(const StoredField& stored, const arrow::DataType& type,
                const parquet::SchemaDescriptor& schema) {
  Field field{.id = stored.id.value_or(-1), .name = stored.name};
  const auto add = [&](std::size_t child, const arrow::DataType& parent) -> Field& {
    return field.type.fields.emplace_back(
        column_of(stored.children.at(child), *parent.field(static_cast<int>(child))->type(), schema));
  };
  switch (stored.shape) {
    case StoredShape::primitive:
      field.type = with_context(fmt::format("column '{}'", stored.name),
                                [&] { return primitive_of(type, *schema.Column(stored.column)); });
      break;
    case StoredShape::list:
      field.type.kind = TypeKind::list;
      add(0, type).name = "element";
      break;
    case StoredShape::map:
      field.type.kind = TypeKind::map;
      add(0, *type.field(0)->type()).name = "key";
      add(1, *type.field(0)->type()).name = "value";
      field.type.fields[0].required = true;
      break;
    case StoredShape::structure:
      field.type.kind = is_stored_variant(stored, type) ? TypeKind::variant : TypeKind::structure;
      for (std::size_t i = 0; i < stored.children.size() && field.type.is_nested(); ++i) add(i, type);
      break;
  }
  return field;
}

bool is_foreign(const parquet::LogicalType& type) {
  using Unit = parquet::LogicalType::TimeUnit;
  if (type.is_int()) return !static_cast<const parquet::IntLogicalType&>(type).is_signed();
  if (type.is_time()) return static_cast<const parquet::TimeLogicalType&>(type).time_unit() != Unit::MICROS;
  if (type.is_timestamp())
    return static_cast<const parquet::TimestampLogicalType&>(type).time_unit() == Unit::MILLIS;
  return type.is_float16() || type.is_interval();
}

}  // namespace

std::optional<std::string> find_foreign_column(std::shared_ptr<const io::InputFile> input) {
  const auto footer = open_parquet_input(std::move(input)).reader->metadata();
  for (int i = 0; i < footer->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer->schema()->Column(i);
    if (is_foreign(*column.logical_type()))
      return fmt::format("'{}' is stored as {}", column.path()->ToDotString(),
                         column.logical_type()->ToString());
  }
  return std::nullopt;
}

std::vector<Field> parquet_columns(std::shared_ptr<const io::InputFile> input) {
  const ParquetInput file = open_parquet_input(std::move(input));
  const auto footer = file.reader->metadata();
  const ParquetFields& fields = fields_of(footer);
  std::vector<Field> columns;
  for (std::size_t i = 0; i < fields.stored.size(); ++i)
    columns.push_back(column_of(fields.stored[i], *(*fields.sources)[i].field->type(), *footer->schema()));
  if (const auto& notes = footer->key_value_metadata(); notes && notes->Contains("geo"))
    apply_geo_note(parse_bounded_json(*notes->Get("geo")), columns);
  return columns;
}

}  // namespace icekeel::rows
