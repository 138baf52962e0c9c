#include "rows/read/parquet/unshred.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_binary.h>

#include <algorithm>

#include "base/error.h"
#include "format/values/variant.h"
#include "format/values/variant_writer.h"
#include "rows/arrow_status.h"
#include "rows/arrow_types.h"
#include "rows/nested.h"
#include "rows/read/convert.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

using Keys = std::vector<std::string_view>;

/// A pair of `value` and `typed_value`; either may be absent.
struct ShreddedValue {
  /// The key, if this is a field of an object.
  std::string key;
  ArrayPtr group;
  ArrayPtr value;
  ArrayPtr typed;
  Type type;
  /// An object's fields, or an array's one element.
  std::vector<ShreddedValue> children;
};

std::string_view bytes_at(const arrow::Array& array, std::int64_t row) {
  return static_cast<const arrow::BinaryArray&>(array).GetView(row);
}

ArrayPtr binary_field(const arrow::Array& group, const std::string& name) {
  const ArrayPtr field = static_cast<const arrow::StructArray&>(group).GetFieldByName(name);
  return field ? convert_primitive(field, {.kind = TypeKind::binary}) : nullptr;
}

ShreddedValue describe_shred(const ArrayPtr& group) {
  if (group->type_id() != arrow::Type::STRUCT)
    fail_invalid("a shredded variant has a field that is no group");
  ShreddedValue shred{.group = group,
                      .value = binary_field(*group, "value"),
                      .typed = static_cast<const arrow::StructArray&>(*group).GetFieldByName("typed_value")};
  if (!shred.typed) return shred;
  if (shred.typed->type_id() == arrow::Type::LIST) {
    shred.children.push_back(describe_shred(repeated_children(*shred.typed)[0]));
  } else if (shred.typed->type_id() == arrow::Type::STRUCT) {
    const auto& object = static_cast<const arrow::StructArray&>(*shred.typed);
    for (int i = 0; i < object.num_fields(); ++i) {
      shred.children.push_back(describe_shred(object.field(i)));
      shred.children.back().key = object.type()->field(i)->name();
    }
  } else {
    shred.type = primitive_type_of(*shred.typed->type());
    if (shred.type.kind == TypeKind::fixed && shred.type.length == 16) shred.type = {.kind = TypeKind::uuid};
  }
  return shred;
}

std::optional<std::string> assemble(const ShreddedValue& shred, std::int64_t row, const Keys& keys);

std::string assemble_object(const ShreddedValue& shred, std::int64_t row, const Keys& keys) {
  std::vector<VariantMember> members;
  if (shred.value && shred.value->IsValid(row)) members = variant_members(bytes_at(*shred.value, row));
  for (const ShreddedValue& field : shred.children) {
    std::erase_if(members, [&](const VariantMember& member) {
      return member.key_id < keys.size() && keys[member.key_id] == field.key;
    });
    auto value = assemble(field, row, keys);
    if (!value) continue;
    const auto key = std::ranges::find(keys, field.key);
    if (key == keys.end()) fail_invalid("a variant's metadata lacks its shredded key '{}'", field.key);
    members.push_back({static_cast<std::uint32_t>(key - keys.begin()), *std::move(value)});
  }
  return encode_variant_object(std::move(members), keys);
}

std::string assemble_array(const ShreddedValue& shred, std::int64_t row, const Keys& keys) {
  const auto& list = static_cast<const arrow::ListArray&>(*shred.typed);
  std::vector<std::string> elements;
  for (std::int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i) {
    elements.push_back(assemble(shred.children[0], i, keys).value_or(encode_variant({}, {})));
  }
  return encode_variant_array(elements);
}

/// Nothing for a field that its object does not have.
std::optional<std::string> assemble(const ShreddedValue& shred, std::int64_t row, const Keys& keys) {
  if (shred.group->IsNull(row)) return std::nullopt;
  if (!shred.typed || shred.typed->IsNull(row)) {
    if (!shred.value || shred.value->IsNull(row)) return std::nullopt;
    return std::string(bytes_at(*shred.value, row));
  }
  const arrow::Array& typed = *shred.typed;
  if (typed.type_id() == arrow::Type::STRUCT) return assemble_object(shred, row, keys);
  if (shred.value && shred.value->IsValid(row)) fail_invalid("a variant has both a value and a typed value");
  switch (typed.type_id()) {
    case arrow::Type::LIST: return assemble_array(shred, row, keys);
    case arrow::Type::INT8:
      return encode_variant_integer(static_cast<const arrow::Int8Array&>(typed).Value(row), 1);
    case arrow::Type::INT16:
      return encode_variant_integer(static_cast<const arrow::Int16Array&>(typed).Value(row), 2);
    default:
      if (!typed.type()->Equals(*arrow_type(shred.type)))
        fail_invalid("a variant is shredded as {}", typed.type()->ToString());
      return encode_variant(shred.type, value_at(typed, row));
  }
}

ArrayPtr assemble_all(const ShreddedValue& shred, const arrow::Array& metadata) {
  arrow::BinaryBuilder values;
  std::optional<std::string_view> last_metadata;
  Keys keys;
  for (std::int64_t row = 0; row < metadata.length(); ++row) {
    if (shred.group->IsNull(row)) {
      check(values.AppendNull());
      continue;
    }
    if (last_metadata != bytes_at(metadata, row)) {
      last_metadata = bytes_at(metadata, row);
      keys = variant_keys(*last_metadata);
    }
    check(values.Append(assemble(shred, row, keys).value_or(encode_variant({}, {}))));
  }
  return checked(values.Finish());
}

}  // namespace

ArrayPtr unshred_variants(const arrow::Array& stored) {
  const ArrayPtr metadata = binary_field(stored, "metadata");
  if (!metadata) fail_invalid("the column is not stored as a variant: it has no field 'metadata'");
  const ShreddedValue shred = describe_shred(stored.Slice(0));
  const bool is_whole = !shred.typed && shred.value && shred.value->null_count() == 0;
  return make_struct({"metadata", "value"},
                     {metadata, is_whole ? shred.value : assemble_all(shred, *metadata)}, stored.length(),
                     validity_of(stored));
}

}  // namespace icekeel::rows
