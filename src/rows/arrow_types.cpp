#include "rows/arrow_types.h"

#include <arrow/type.h>

#include <utility>

#include "base/error.h"

namespace icekeel::rows {
namespace {

arrow::FieldVector arrow_fields(const std::vector<Field>& fields) {
  arrow::FieldVector converted;
  for (const Field& field : fields) converted.push_back(arrow::field(field.name, arrow_type(field.type)));
  return converted;
}

}  // namespace

std::shared_ptr<arrow::DataType> arrow_type(const Type& type) {
  switch (type.kind) {
    case TypeKind::unknown: return arrow::null();
    case TypeKind::boolean: return arrow::boolean();
    case TypeKind::int32: return arrow::int32();
    case TypeKind::int64: return arrow::int64();
    case TypeKind::float32: return arrow::float32();
    case TypeKind::float64: return arrow::float64();
    case TypeKind::decimal: return arrow::decimal128(type.precision, type.scale);
    case TypeKind::date: return arrow::date32();
    case TypeKind::time: return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeKind::timestamp: return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeKind::timestamptz: return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeKind::timestamp_ns: return arrow::timestamp(arrow::TimeUnit::NANO);
    case TypeKind::timestamptz_ns: return arrow::timestamp(arrow::TimeUnit::NANO, "UTC");
    case TypeKind::string: return arrow::utf8();
    case TypeKind::uuid: return arrow::fixed_size_binary(16);
    case TypeKind::fixed: return arrow::fixed_size_binary(type.length);
    case TypeKind::binary:
    case TypeKind::geometry:
    case TypeKind::geography: return arrow::binary();
    case TypeKind::variant:
      return arrow::struct_(
          {arrow::field("metadata", arrow::binary()), arrow::field("value", arrow::binary())});
    case TypeKind::structure: return arrow::struct_(arrow_fields(type.fields));
    case TypeKind::list: return arrow::list(arrow::field("element", arrow_type(type.fields[0].type)));
    case TypeKind::map: return arrow::map(arrow_type(type.fields[0].type), arrow_type(type.fields[1].type));
  }
  std::unreachable();
}

std::shared_ptr<arrow::Schema> arrow_schema(const std::vector<Field>& fields) {
  return arrow::schema(arrow_fields(fields));
}

Type primitive_type_of(const arrow::DataType& type) {
  using enum TypeKind;
  switch (type.id()) {
    case arrow::Type::NA: return {.kind = unknown};
    case arrow::Type::BOOL: return {.kind = boolean};
    case arrow::Type::INT8:
    case arrow::Type::UINT8:
    case arrow::Type::INT16:
    case arrow::Type::UINT16:
    case arrow::Type::INT32: return {.kind = int32};
    case arrow::Type::UINT32:
    case arrow::Type::INT64: return {.kind = int64};
    case arrow::Type::FLOAT: return {.kind = float32};
    case arrow::Type::DOUBLE: return {.kind = float64};
    case arrow::Type::DECIMAL128: {
      const auto& stored = static_cast<const arrow::DecimalType&>(type);
      return {.kind = decimal, .precision = stored.precision(), .scale = stored.scale()};
    }
    case arrow::Type::DATE32: return {.kind = date};
    case arrow::Type::TIME32:
    case arrow::Type::TIME64: return {.kind = time};
    case arrow::Type::TIMESTAMP: {
      const auto& stored = static_cast<const arrow::TimestampType&>(type);
      const bool in_nanos = stored.unit() == arrow::TimeUnit::NANO;
      if (stored.timezone().empty()) return {.kind = in_nanos ? timestamp_ns : timestamp};
      return {.kind = in_nanos ? timestamptz_ns : timestamptz};
    }
    case arrow::Type::STRING: return {.kind = string};
    case arrow::Type::BINARY: return {.kind = binary};
    case arrow::Type::FIXED_SIZE_BINARY: return {.kind = fixed, .length = type.byte_width()};
    default: throw Error(ErrorKind::unsupported, fmt::format("Iceberg has no type for {}", type.ToString()));
  }
}

}  // namespace icekeel::rows
