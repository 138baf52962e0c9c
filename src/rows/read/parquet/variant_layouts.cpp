#include "rows/read/parquet/variant_layouts.h"

#include <arrow/type.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include "rows/arrow_types.h"
#include "rows/read/parquet/parquet_fields.h"
#include "rows/read/parquet/parquet_input.h"

namespace icekeel::rows {
namespace {

/// `group` has a `value`, a `typed_value` or both.
Type layout_of_group(const arrow::DataType& group) {
  const auto member = group.id() == arrow::Type::STRUCT
                          ? static_cast<const arrow::StructType&>(group).GetFieldByName("typed_value")
                          : nullptr;
  if (!member) return {};
  const arrow::DataType& typed = *member->type();
  switch (typed.id()) {
    case arrow::Type::LIST:
      return {.kind = TypeKind::list,
              .fields = {{.name = "element", .type = layout_of_group(*typed.field(0)->type())}}};
    case arrow::Type::STRUCT: {
      Type object{.kind = TypeKind::structure};
      for (const auto& field : typed.fields())
        object.fields.push_back({.name = field->name(), .type = layout_of_group(*field->type())});
      return object;
    }
    case arrow::Type::INT8:
    case arrow::Type::INT16: return {.kind = TypeKind::int32, .length = typed.byte_width()};
    case arrow::Type::FIXED_SIZE_BINARY:
      return {.kind = typed.byte_width() == 16 ? TypeKind::uuid : TypeKind::unknown};
    default: return primitive_type_of(typed);
  }
}

void find_layouts(const StoredField& field, const arrow::DataType& type, const std::set<int>& variant_ids,
                  VariantLayouts& layouts) {
  if (field.id && variant_ids.contains(*field.id)) {
    if (Type layout = layout_of_group(type); layout.kind != TypeKind::unknown)
      layouts[*field.id] = std::move(layout);
    return;
  }
  const arrow::DataType& parent = field.shape == StoredShape::map ? *type.field(0)->type() : type;
  for (int i = 0; const StoredField& child : field.children)
    find_layouts(child, *parent.field(i++)->type(), variant_ids, layouts);
}

}  // namespace

VariantLayouts read_variant_layouts(const std::shared_ptr<const io::InputFile>& input,
                                    const std::set<int>& variant_ids) {
  const ParquetFields& fields = fields_of(open_parquet_input(input).reader->metadata());
  VariantLayouts layouts;
  for (std::size_t i = 0; i < fields.stored.size(); ++i)
    find_layouts(fields.stored[i], *(*fields.sources)[i].field->type(), variant_ids, layouts);
  return layouts;
}

}  // namespace icekeel::rows
