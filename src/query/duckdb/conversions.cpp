#include "query/duckdb/conversions.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/compute/cast.h>
#include <arrow/util/key_value_metadata.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/json/json.h"
#include "base/text.h"
#include "format/values/variant_writer.h"
#include "query/duckdb/database.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/nested.h"
#include "rows/output/row_json.h"
#include "rows/read/convert.h"
#include "rows/values.h"

namespace icekeel::query {
namespace {

using Convert = rows::ArrayPtr (*)(const Type&, const rows::ArrayPtr&);

rows::ArrayPtr convert_children(const Type& type, const arrow::Array& array, Convert convert) {
  const bool is_struct = type.kind == TypeKind::structure;
  std::vector<rows::ArrayPtr> children =
      is_struct ? static_cast<const arrow::StructArray&>(array).fields() : rows::repeated_children(array);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < children.size(); ++i) {
    children[i] = convert(type.fields.at(i).type, children[i]);
    names.push_back(type.fields[i].name);
  }
  return is_struct ? rows::make_struct(names, children, array.length(), rows::validity_of(array))
                   : rows::with_repeated_children(array, children);
}

/// `convert(row)` for each row that is not null.
template <typename ConvertRow>
rows::ArrayPtr map_rows(TypeKind kind, const arrow::Array& array, ConvertRow convert) {
  std::vector<Value> values(array.length());
  for (std::int64_t row = 0; row < array.length(); ++row) {
    if (array.IsValid(row)) values[row] = convert(row);
  }
  return rows::array_of({.kind = kind}, values);
}

std::string text_at(const arrow::Array& array, std::int64_t row) {
  return std::get<std::string>(rows::value_at(array, row));
}

rows::ArrayPtr variants_from_json(const arrow::Array& array) {
  std::vector<Value> values(array.length());
  const rows::ArrayPtr metadata = map_rows(TypeKind::binary, array, [&](std::int64_t row) {
    auto [keys, value] = variant_from_json(text_at(array, row));
    values[row] = std::move(value);
    return keys;
  });
  return rows::make_struct({"metadata", "value"},
                           {metadata, rows::array_of({.kind = TypeKind::binary}, values)}, array.length(),
                           rows::validity_of(array));
}

/// Formats an interval as an ISO 8601 duration.
std::string interval_text(arrow::MonthDayNanoIntervalType::MonthDayNanos interval) {
  const double seconds = static_cast<double>(interval.nanoseconds) / nanos_per_second;
  return fmt::format("P{}{}T{}S", interval.months != 0 ? fmt::format("{}M", interval.months) : "",
                     interval.days != 0 ? fmt::format("{}D", interval.days) : "", seconds);
}

rows::ArrayPtr cast(const arrow::Array& array, const std::shared_ptr<arrow::DataType>& type) {
  return rows::checked(arrow::compute::Cast(array, type));
}

}  // namespace

std::shared_ptr<arrow::Field> field_for_duckdb(const std::string& name, const Type& type) {
  const auto extension = [&](std::shared_ptr<arrow::DataType> storage, const char* kind) {
    return arrow::field(
        name, std::move(storage), /*nullable=*/true,
        arrow::key_value_metadata({"ARROW:extension:name", "ARROW:extension:metadata"}, {kind, ""}));
  };
  arrow::FieldVector children;
  for (const Field& field : type.fields) children.push_back(field_for_duckdb(field.name, field.type));
  switch (type.kind) {
    case TypeKind::unknown: return arrow::field(name, arrow::int32());
    case TypeKind::timestamptz_ns: return arrow::field(name, arrow::timestamp(arrow::TimeUnit::NANO));
    case TypeKind::uuid: return extension(rows::arrow_type(type), "arrow.uuid");
    case TypeKind::variant: return extension(arrow::utf8(), "arrow.json");
    case TypeKind::structure: return arrow::field(name, arrow::struct_(children));
    case TypeKind::list: return arrow::field(name, arrow::list(children[0]));
    case TypeKind::map:
      return arrow::field(name,
                          std::make_shared<arrow::MapType>(children[0]->WithNullable(false), children[1]));
    default: return arrow::field(name, rows::arrow_type(type));
  }
}

rows::ArrayPtr array_for_duckdb(const Type& type, const rows::ArrayPtr& array) {
  if (type.is_nested()) return convert_children(type, *array, array_for_duckdb);
  switch (type.kind) {
    case TypeKind::unknown: return rows::repeated({.kind = TypeKind::int32}, {}, array->length());
    case TypeKind::timestamptz_ns: return rows::convert_primitive(array, {.kind = TypeKind::timestamp_ns});
    case TypeKind::variant:
      return map_rows(TypeKind::string, *array,
                      [&](std::int64_t row) { return to_text(rows::value_json(type, *array, row)); });
    default: return array;
  }
}

std::string duckdb_type_name(const Type& type) {
  std::vector<std::string> children;
  for (const Field& field : type.fields) {
    const std::string name = type.kind == TypeKind::structure ? quote_name(field.name) + " " : "";
    children.push_back(name + duckdb_type_name(field.type));
  }
  switch (type.kind) {
    case TypeKind::unknown: return "INTEGER";
    case TypeKind::int64: return "BIGINT";
    case TypeKind::timestamptz_ns: return "TIMESTAMP_NS";
    case TypeKind::fixed:
    case TypeKind::geometry:
    case TypeKind::geography: return "BLOB";
    case TypeKind::variant: return "JSON";
    case TypeKind::structure: return "STRUCT(" + join(children, ", ") + ")";
    case TypeKind::list: return children[0] + "[]";
    case TypeKind::map: return "MAP(" + join(children, ", ") + ")";
    default: return uppercase(to_string(type));
  }
}

Type type_from_duckdb(const arrow::DataType& type, int& next_id) {
  const auto nested = [&](TypeKind kind, const arrow::FieldVector& fields) {
    Type result{.kind = kind};
    for (const auto& field : fields) {
      const int id = next_id++;
      const std::string name =
          field->name().empty() ? fmt::format("v{}", result.fields.size() + 1) : field->name();
      result.fields.push_back({id, kind == TypeKind::list ? "element" : name,
                               type_from_duckdb(*field->type(), next_id),
                               /*required=*/kind == TypeKind::map && result.fields.empty()});
    }
    return result;
  };
  switch (type.id()) {
    case arrow::Type::UINT64: return {.kind = TypeKind::decimal, .precision = 20};
    case arrow::Type::DICTIONARY:
    case arrow::Type::INTERVAL_MONTH_DAY_NANO: return {.kind = TypeKind::string};
    case arrow::Type::STRUCT: return nested(TypeKind::structure, type.fields());
    case arrow::Type::FIXED_SIZE_LIST:
    case arrow::Type::LIST: return nested(TypeKind::list, type.fields());
    case arrow::Type::MAP: return nested(TypeKind::map, type.field(0)->type()->fields());
    default: return rows::primitive_type_of(type);
  }
}

rows::ArrayPtr array_from_duckdb(const Type& type, const rows::ArrayPtr& array) {
  switch (array->type_id()) {
    case arrow::Type::UINT64:
    case arrow::Type::DICTIONARY: return cast(*array, rows::arrow_type(type));
    case arrow::Type::FIXED_SIZE_LIST:
      return array_from_duckdb(type, cast(*array, arrow::list(array->type()->field(0))));
    case arrow::Type::INTERVAL_MONTH_DAY_NANO:
      return map_rows(TypeKind::string, *array, [&](std::int64_t row) {
        return interval_text(static_cast<const arrow::MonthDayNanoIntervalArray&>(*array).Value(row));
      });
    default: break;
  }
  if (type.is_nested()) return convert_children(type, *array, array_from_duckdb);
  switch (type.kind) {
    case TypeKind::unknown:
      if (array->null_count() != array->length()) fail_invalid("only null is a value of unknown");
      return rows::repeated(type, {}, array->length());
    case TypeKind::uuid:
      return map_rows(type.kind, *array,
                      [&](std::int64_t row) { return parse_uuid(text_at(*array, row)).value(); });
    case TypeKind::variant: return variants_from_json(*array);
    default: return rows::convert_primitive(array, type);
  }
}

}  // namespace icekeel::query
