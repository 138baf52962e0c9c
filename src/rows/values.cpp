#include "rows/values.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/array/util.h>

#include <bit>

#include "base/json/json.h"
#include "format/values/value_text.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

template <typename Builder, typename Held>
arrow::Status append_number(arrow::ArrayBuilder& builder, const Value& value) {
  return static_cast<Builder&>(builder).Append(static_cast<Builder::value_type>(std::get<Held>(value)));
}

arrow::Status try_append(arrow::ArrayBuilder& builder, const Value& value) {
  if (is_null(value)) return builder.AppendNull();
  switch (builder.type()->id()) {
    case arrow::Type::BOOL: return append_number<arrow::BooleanBuilder, bool>(builder, value);
    case arrow::Type::INT32: return append_number<arrow::Int32Builder, std::int64_t>(builder, value);
    case arrow::Type::DATE32: return append_number<arrow::Date32Builder, std::int64_t>(builder, value);
    case arrow::Type::INT64: return append_number<arrow::Int64Builder, std::int64_t>(builder, value);
    case arrow::Type::TIME32: return append_number<arrow::Time32Builder, std::int64_t>(builder, value);
    case arrow::Type::TIME64: return append_number<arrow::Time64Builder, std::int64_t>(builder, value);
    case arrow::Type::TIMESTAMP: return append_number<arrow::TimestampBuilder, std::int64_t>(builder, value);
    case arrow::Type::FLOAT: return append_number<arrow::FloatBuilder, double>(builder, value);
    case arrow::Type::DOUBLE: return append_number<arrow::DoubleBuilder, double>(builder, value);
    case arrow::Type::DECIMAL128:
      return static_cast<arrow::FixedSizeBinaryBuilder&>(builder).Append(
          std::bit_cast<std::array<std::uint8_t, 16>>(std::get<Int128>(value)).data());
    case arrow::Type::FIXED_SIZE_BINARY: {
      auto& fixed = static_cast<arrow::FixedSizeBinaryBuilder&>(builder);
      const auto& bytes = std::get<std::string>(value);
      if (std::ssize(bytes) != fixed.byte_width()) {
        fail_invalid("a value of {} bytes is no fixed[{}]", bytes.size(), fixed.byte_width());
      }
      return fixed.Append(bytes);
    }
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return static_cast<arrow::BinaryBuilder&>(builder).Append(std::get<std::string>(value));
    default: fail_invalid("only null is a value of {}", builder.type()->ToString());
  }
}

using WhichDefault = std::optional<std::string> Field::*;

Json default_of(const Field& field, WhichDefault which) {
  return field.*which ? Json::parse(*(field.*which)) : Json();
}

void append_json(arrow::ArrayBuilder& builder, const Type& type, const Json& json, WhichDefault which) {
  if (json.is_null()) return check(builder.AppendNull());
  if (!type.is_nested()) return append_value(builder, value_from_json(type, json));
  if (type.kind == TypeKind::structure && json.is_object()) {
    check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; const Field& field : type.fields) {
      const std::string id = std::to_string(field.id);
      append_json(*builder.child(i++), field.type, json.contains(id) ? json[id] : default_of(field, which),
                  which);
    }
  } else if (type.kind == TypeKind::list && json.is_array()) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (const Json& element : json) append_json(*list.value_builder(), type.fields[0].type, element, which);
  } else if (type.kind == TypeKind::map && json.contains("keys") && json.contains("values") &&
             json["keys"].size() == json["values"].size()) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    check(map.Append());
    for (const Json& key : json["keys"]) append_json(*map.key_builder(), type.fields[0].type, key, which);
    for (const Json& item : json["values"])
      append_json(*map.item_builder(), type.fields[1].type, item, which);
  } else {
    fail_invalid("{} is not a value of {}", json.dump(), to_string(type));
  }
}

ArrayPtr repeat_first(const ArrayPtr& one, std::int64_t rows) {
  return take(one, std::vector<std::int32_t>(rows));
}

ArrayPtr find_values(const Field& field, const ArrayPtr& values, int field_id) {
  if (field.id == field_id) return values;
  if (field.type.kind != TypeKind::structure) return nullptr;
  for (int i = 0; const Field& child : field.type.fields) {
    const int index = i++;
    if (child.id != field_id && child.type.kind != TypeKind::structure) continue;
    const ArrayPtr flat = checked(static_cast<const arrow::StructArray&>(*values).GetFlattenedField(index));
    if (ArrayPtr found = find_values(child, flat, field_id)) return found;
  }
  return nullptr;
}

}  // namespace

Value value_at(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return {};
  return visit_values(array, [row](auto get) { return to_value(get(row)); });
}

void append_value(arrow::ArrayBuilder& builder, const Value& value) {
  check(try_append(builder, value));
}

ArrayPtr array_of(const Type& type, std::span<const Value> values) {
  const auto builder = checked(arrow::MakeBuilder(arrow_type(type)));
  for (const Value& value : values) append_value(*builder, value);
  return checked(builder->Finish());
}

ArrayPtr repeated(const Type& type, const Value& value, std::int64_t rows) {
  if (is_null(value)) return checked(arrow::MakeArrayOfNull(arrow_type(type), rows));
  return repeat_first(array_of(type, {&value, 1}), rows);
}

ArrayPtr repeated_default(const Field& field, WhichDefault which, std::int64_t rows) {
  const Json json = default_of(field, which);
  if (json.is_null()) return repeated(field.type, {}, rows);
  const auto builder = checked(arrow::MakeBuilder(arrow_type(field.type)));
  with_context("the default of column " + field.name,
               [&] { append_json(*builder, field.type, json, which); });
  return repeat_first(checked(builder->Finish()), rows);
}

ArrayPtr field_values(const std::vector<Field>& fields, const Batch& batch, int field_id) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (ArrayPtr found = find_values(fields[i], batch.columns[i], field_id)) return found;
  }
  return nullptr;
}

}  // namespace icekeel::rows
