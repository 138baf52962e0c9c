#include "rows/write/encode/variant_shredding.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/builder.h>

#include <algorithm>
#include <functional>

#include "base/bytes.h"
#include "base/error.h"
#include "format/values/variant_writer.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

using VariantKeys = std::vector<std::string_view>;

/// One value of a variant, at any depth.
struct VariantCell {
  /// Absent for a null row, and for a field that its object lacks.
  std::optional<std::string> value;
  std::shared_ptr<const VariantKeys> keys;

  bool is(VariantShape shape) const { return value && variant_shape(*value) == shape; }
};
using VariantCells = std::vector<VariantCell>;

/// The parts of a variant have no ids.
Field variant_part(std::string name, Type type, bool required) {
  return {.id = -1, .name = std::move(name), .type = std::move(type), .required = required};
}

std::vector<Field> group_fields(const Type& layout) {
  std::vector<Field> fields = {variant_part("value", {.kind = TypeKind::binary}, /*required=*/false)};
  if (layout.kind == TypeKind::unknown) return fields;
  Type typed = layout;
  for (Field& member : typed.fields)
    member = variant_part(member.name, {.kind = TypeKind::structure, .fields = group_fields(member.type)},
                          /*required=*/true);
  fields.push_back(variant_part("typed_value", std::move(typed), /*required=*/false));
  return fields;
}

void add_group_fields(std::vector<Field>& fields, const VariantLayouts& layouts) {
  for (Field& field : fields) {
    const auto layout = layouts.find(field.id);
    if (layout == layouts.end()) {
      add_group_fields(field.type.fields, layouts);
      continue;
    }
    field.type.fields = {variant_part("metadata", {.kind = TypeKind::binary}, /*required=*/true)};
    field.type.fields.append_range(group_fields(layout->second));
  }
}

/// The keys point into the array.
VariantCells cells_of(const arrow::StructArray& variants) {
  const auto& metadata = static_cast<const arrow::BinaryArray&>(*variants.field(0));
  const auto& values = static_cast<const arrow::BinaryArray&>(*variants.field(1));
  VariantCells cells(variants.length());
  std::shared_ptr<const VariantKeys> keys;
  std::string_view last;
  for (std::int64_t row = 0; row < variants.length(); ++row) {
    if (variants.IsNull(row) || metadata.IsNull(row) || values.IsNull(row)) continue;
    if (!keys || metadata.GetView(row) != last) {
      last = metadata.GetView(row);
      keys = std::make_shared<const VariantKeys>(variant_keys(last));
    }
    cells[row] = {std::string(values.GetView(row)), keys};
  }
  return cells;
}

ArrayPtr values_of(const VariantCells& cells) {
  arrow::BinaryBuilder values;
  for (const VariantCell& cell : cells) check(cell.value ? values.Append(*cell.value) : values.AppendNull());
  return checked(values.Finish());
}

ArrayPtr shred_group(const Type& layout, VariantCells cells);

// Each of these three returns the `typed_value`, and leaves the unshredded remainder in `cells`.

ArrayPtr take_objects(const Type& layout, VariantCells& cells) {
  std::map<std::string_view, std::size_t> places;
  for (const Field& field : layout.fields) places.emplace(field.name, places.size());
  std::vector<VariantCells> members(layout.fields.size(), VariantCells(cells.size()));
  std::vector<bool> is_object(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    VariantCell& cell = cells[row];
    if (!cell.is(VariantShape::object)) continue;
    is_object[row] = true;
    std::vector<VariantMember> rest;
    for (VariantMember& member : variant_members(*cell.value)) {
      if (member.key_id >= cell.keys->size()) fail_invalid("a variant names a key outside its dictionary");
      if (const auto place = places.find((*cell.keys)[member.key_id]); place != places.end()) {
        members[place->second][row] = {std::move(member.value), cell.keys};
      } else {
        rest.push_back(std::move(member));
      }
    }
    cell.value =
        rest.empty() ? std::nullopt : std::optional(encode_variant_object(std::move(rest), *cell.keys));
  }
  std::vector<std::string> names;
  std::vector<ArrayPtr> groups;
  for (std::size_t i = 0; i < members.size(); ++i) {
    names.push_back(layout.fields[i].name);
    groups.push_back(shred_group(layout.fields[i].type, std::move(members[i])));
  }
  return null_where(make_struct(names, groups, std::ssize(cells), nullptr),
                    [&](std::int64_t row) { return !is_object[row]; });
}

ArrayPtr take_arrays(const Type& layout, VariantCells& cells) {
  VariantCells elements;
  std::vector<std::int32_t> offsets = {0};
  std::vector<bool> is_array;
  for (VariantCell& cell : cells) {
    is_array.push_back(cell.is(VariantShape::array));
    if (is_array.back()) {
      for (const std::string_view element : variant_elements(*cell.value))
        elements.push_back({std::string(element), cell.keys});
      cell.value.reset();
    }
    offsets.push_back(static_cast<std::int32_t>(elements.size()));
  }
  const ArrayPtr groups = shred_group(layout.fields.at(0).type, std::move(elements));
  return null_where(
      make_repeated(arrow::Buffer::FromVector(std::move(offsets)), {groups}, std::ssize(cells), nullptr),
      [&](std::int64_t row) { return !is_array[row]; });
}

std::optional<Value> decode_narrow_integer(int width, std::string_view value) {
  if (std::ssize(value) != 1 + width) return std::nullopt;
  const std::int64_t number =
      width == 1 ? load<std::int8_t>(value.substr(1)) : load<std::int16_t>(value.substr(1));
  return encode_variant_integer(number, width) == value ? std::optional<Value>(number) : std::nullopt;
}

ArrayPtr take_primitives(const Type& type, VariantCells& cells) {
  std::vector<Value> typed(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    std::optional<std::string>& value = cells[row].value;
    if (!value) continue;
    auto decoded =
        type.length > 0 ? decode_narrow_integer(type.length, *value) : decode_variant(type, *value);
    if (!decoded) continue;
    typed[row] = *std::move(decoded);
    value.reset();
  }
  return array_of(type, typed);
}

ArrayPtr shred_group(const Type& layout, VariantCells cells) {
  if (layout.kind == TypeKind::unknown)
    return make_struct({"value"}, {values_of(cells)}, std::ssize(cells), nullptr);
  const ArrayPtr typed = layout.kind == TypeKind::structure ? take_objects(layout, cells)
                         : layout.kind == TypeKind::list    ? take_arrays(layout, cells)
                                                            : take_primitives(layout, cells);
  return make_struct({"value", "typed_value"}, {values_of(cells), typed}, std::ssize(cells), nullptr);
}

/// Null leaves the column as it is.
using VariantMapper = std::function<ArrayPtr(int field_id, const arrow::StructArray& variants)>;

ArrayPtr map_variants(const Field& field, const ArrayPtr& array, const VariantMapper& map) {
  const Type& type = field.type;
  if (type.kind == TypeKind::variant) {
    const ArrayPtr mapped = map(field.id, static_cast<const arrow::StructArray&>(*array));
    return mapped ? mapped : array;
  }
  if (!type.is_nested()) return array;
  const bool is_struct = type.kind == TypeKind::structure;
  const std::vector<ArrayPtr> before =
      is_struct ? static_cast<const arrow::StructArray&>(*array).fields() : repeated_children(*array);
  std::vector<ArrayPtr> after;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < before.size(); ++i) {
    after.push_back(map_variants(type.fields[i], before[i], map));
    names.push_back(type.fields[i].name);
  }
  if (after == before) return array;
  return is_struct ? make_struct(names, after, array->length(), validity_of(*array))
                   : with_repeated_children(*array, after);
}

Batch map_variants(const std::vector<Field>& fields, Batch batch, const VariantMapper& map) {
  for (std::size_t i = 0; i < fields.size(); ++i)
    batch.columns[i] = map_variants(fields[i], batch.columns[i], map);
  return batch;
}

}  // namespace

Schema with_shredded_variants(Schema schema, const VariantLayouts& layouts) {
  add_group_fields(schema.fields, layouts);
  return schema;
}

Batch shred_variants(const Schema& schema, const VariantLayouts& layouts, Batch batch) {
  return map_variants(schema.fields, std::move(batch),
                      [&](int id, const arrow::StructArray& variants) -> ArrayPtr {
                        const auto layout = layouts.find(id);
                        if (layout == layouts.end()) return nullptr;
                        const ArrayPtr group = shred_group(layout->second, cells_of(variants));
                        const auto& parts = static_cast<const arrow::StructArray&>(*group);
                        return make_struct({"metadata", "value", "typed_value"},
                                           {variants.field(0), parts.field(0), parts.field(1)},
                                           variants.length(), validity_of(variants));
                      });
}

Batch with_canonical_variants(const std::vector<Field>& fields, Batch batch) {
  return map_variants(fields, std::move(batch), [](int /*id*/, const arrow::StructArray& variants) {
    VariantCells cells = cells_of(variants);
    for (VariantCell& cell : cells) {
      if (cell.value) cell.value = canonical_variant(*cell.value, *cell.keys);
    }
    return make_struct({"metadata", "value"}, {variants.field(0), values_of(cells)}, variants.length(),
                       validity_of(variants));
  });
}

}  // namespace icekeel::rows
