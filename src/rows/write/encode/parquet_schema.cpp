#include "rows/write/encode/parquet_schema.h"

#include <parquet/schema.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "format/avro/schema.h"
#include "format/values/value.h"

namespace icekeel::rows {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using parquet::schema::PrimitiveNode;
using Physical = parquet::Type;

struct Storage {
  Physical::type physical = Physical::BYTE_ARRAY;
  std::shared_ptr<const LogicalType> logical = LogicalType::None();
  int length = -1;
};

[[noreturn]] void refuse_empty(std::string_view what) {
  throw Error(ErrorKind::unsupported,
              fmt::format("Parquet cannot store {}, which holds nothing but the type unknown", what),
              "Give the column a known type.");
}

Storage decimal_storage(const Type& type) {
  const auto logical = LogicalType::Decimal(type.precision, type.scale);
  if (type.precision <= 9) return {Physical::INT32, logical};
  if (type.precision <= 18) return {Physical::INT64, logical};
  const auto length = encode_decimal(power_of_ten(type.precision) - 1).size();
  return {Physical::FIXED_LEN_BYTE_ARRAY, logical, static_cast<int>(length)};
}

LogicalType::EdgeInterpolationAlgorithm edge_algorithm(const std::string& name) {
  using enum LogicalType::EdgeInterpolationAlgorithm;
  const std::string lower = lowercase(name);
  if (lower.empty() || lower == "spherical") return SPHERICAL;
  if (lower == "vincenty") return VINCENTY;
  if (lower == "thomas") return THOMAS;
  if (lower == "andoyer") return ANDOYER;
  if (lower == "karney") return KARNEY;
  throw Error(ErrorKind::unsupported, fmt::format("the geography algorithm '{}' is not known", name));
}

Storage storage_of(const Type& type) {
  using Unit = LogicalType::TimeUnit;
  switch (type.kind) {
    case TypeKind::boolean: return {Physical::BOOLEAN};
    // Only a shredded variant has narrower integers.
    case TypeKind::int32:
      return {Physical::INT32,
              type.length > 0 ? LogicalType::Int(8 * type.length, /*is_signed=*/true) : LogicalType::None()};
    case TypeKind::int64: return {Physical::INT64};
    case TypeKind::float32: return {Physical::FLOAT};
    case TypeKind::float64: return {Physical::DOUBLE};
    case TypeKind::decimal: return decimal_storage(type);
    case TypeKind::date: return {Physical::INT32, LogicalType::Date()};
    case TypeKind::time: return {Physical::INT64, LogicalType::Time(false, Unit::MICROS)};
    case TypeKind::timestamp:
    case TypeKind::timestamptz:
      return {Physical::INT64, LogicalType::Timestamp(type.has_zone(), Unit::MICROS)};
    case TypeKind::timestamp_ns:
    case TypeKind::timestamptz_ns:
      return {Physical::INT64, LogicalType::Timestamp(type.has_zone(), Unit::NANOS)};
    case TypeKind::string: return {Physical::BYTE_ARRAY, LogicalType::String()};
    case TypeKind::uuid: return {Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::UUID(), 16};
    case TypeKind::fixed: return {Physical::FIXED_LEN_BYTE_ARRAY, LogicalType::None(), type.length};
    case TypeKind::geometry: return {Physical::BYTE_ARRAY, LogicalType::Geometry(type.crs)};
    case TypeKind::geography:
      return {Physical::BYTE_ARRAY, LogicalType::Geography(type.crs, edge_algorithm(type.algorithm))};
    default: return {};
  }
}

NodePtr node_of(const Field& field, const std::string& name, bool escapes_names);

NodeVector struct_nodes(const std::vector<Field>& fields, bool escapes_names) {
  NodeVector nodes;
  std::set<std::string> taken;
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::unknown) continue;
    std::string name = escapes_names ? avro::escape_name(field.name) : field.name;
    // "a.b" and "a_x2Eb" are escaped alike, and Java's reader finds a chunk by its name.
    while (!taken.insert(name).second) name += '_';
    nodes.push_back(node_of(field, name, escapes_names));
  }
  return nodes;
}

/// The middle level of a list or a map.
NodePtr entries_node(const Field& field, bool escapes_names) {
  const std::vector<Field>& inner = field.type.fields;
  if (std::ranges::contains(inner, TypeKind::unknown, [](const Field& part) { return part.type.kind; }))
    refuse_empty(fmt::format("a part of '{}'", field.name));
  if (field.type.kind == TypeKind::list)
    return GroupNode::Make("list", Repetition::REPEATED, {node_of(inner[0], "element", escapes_names)});
  return GroupNode::Make(
      "key_value", Repetition::REPEATED,
      {node_of(inner[0], "key", escapes_names), node_of(inner[1], "value", escapes_names)});
}

NodePtr node_of(const Field& field, const std::string& name, bool escapes_names) {
  const auto repetition = field.required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  const auto group = [&](const NodeVector& nodes, const std::shared_ptr<const LogicalType>& logical) {
    if (nodes.empty()) refuse_empty(fmt::format("'{}'", field.name));
    return GroupNode::Make(name, repetition, nodes, logical, field.id);
  };
  const auto binary = [](const char* part) {
    return PrimitiveNode::Make(part, Repetition::REQUIRED, Physical::BYTE_ARRAY);
  };
  switch (field.type.kind) {
    case TypeKind::structure: return group(struct_nodes(field.type.fields, escapes_names), nullptr);
    case TypeKind::list: return group({entries_node(field, escapes_names)}, LogicalType::List());
    case TypeKind::map: return group({entries_node(field, escapes_names)}, LogicalType::Map());
    case TypeKind::variant:
      // Readers find a shredded field by its name, which is the object's key.
      return group(field.type.fields.empty() ? NodeVector{binary("metadata"), binary("value")}
                                             : struct_nodes(field.type.fields, /*escapes_names=*/false),
                   LogicalType::Variant());
    default: break;
  }
  const Storage storage = storage_of(field.type);
  return PrimitiveNode::Make(name, repetition, storage.logical, storage.physical, storage.length, field.id);
}

}  // namespace

std::shared_ptr<GroupNode> parquet_schema(const Schema& schema, bool escapes_names) {
  const NodeVector nodes = struct_nodes(schema.fields, escapes_names);
  if (nodes.empty()) refuse_empty("this schema");
  return std::static_pointer_cast<GroupNode>(GroupNode::Make("table", Repetition::REQUIRED, nodes));
}

arrow::Compression::type arrow_codec(ParquetCodec codec) {
  using arrow::Compression;
  // In the order of ParquetCodec.
  constexpr std::array codecs = {Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::GZIP,
                                 Compression::BROTLI,       Compression::ZSTD,   Compression::LZ4};
  return codecs.at(std::to_underlying(codec));
}

}  // namespace icekeel::rows
