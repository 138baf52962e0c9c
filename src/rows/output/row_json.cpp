#include "rows/output/row_json.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>

#include "base/json/json.h"
#include "format/values/variant.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

Json fields_json(const std::vector<Field>& fields, const std::vector<ArrayPtr>& arrays, std::int64_t row) {
  Json object = json_object(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i)
    add(object, fields[i].name, value_json(fields[i].type, *arrays[i], row));
  return object;
}

Json variant_json(const arrow::StructArray& parts, std::int64_t row) {
  const auto bytes = [&](int part) {
    return static_cast<const arrow::BinaryArray&>(*parts.field(part)).GetView(row);
  };
  return variant_to_json(bytes(0), bytes(1));
}

Json list_json(const Type& type, const arrow::ListArray& lists, std::int64_t row) {
  Json list = Json::array();
  for (std::int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
    list.push_back(value_json(type.fields[0].type, *lists.values(), i));
  }
  return list;
}

Json map_json(const Type& type, const arrow::MapArray& maps, std::int64_t row) {
  const auto& entries = static_cast<const arrow::StructArray&>(*maps.values());
  Json object = json_object(maps.value_length(row));
  for (std::int64_t i = maps.value_offset(row); i < maps.value_offset(row + 1); ++i) {
    const Json key = value_json(type.fields[0].type, *entries.field(0), i);
    add(object, key.is_string() ? key.get<std::string>() : to_text(key),
        value_json(type.fields[1].type, *entries.field(1), i));
  }
  return object;
}

}  // namespace

Json value_json(const Type& type, const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return nullptr;
  switch (type.kind) {
    case TypeKind::variant: return variant_json(static_cast<const arrow::StructArray&>(array), row);
    case TypeKind::structure:
      return fields_json(type.fields, static_cast<const arrow::StructArray&>(array).fields(), row);
    case TypeKind::list: return list_json(type, static_cast<const arrow::ListArray&>(array), row);
    case TypeKind::map: return map_json(type, static_cast<const arrow::MapArray&>(array), row);
    default: return to_json(type, value_at(array, row));
  }
}

Json row_json(const std::vector<Field>& fields, const Batch& batch, std::int64_t row) {
  return fields_json(fields, batch.columns, row);
}

}  // namespace icekeel::rows
