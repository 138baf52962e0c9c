#include "rows/arrow_types.h"

#include <arrow/type.h>

#include <utility>

namespace icekeel {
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

}  // namespace icekeel
