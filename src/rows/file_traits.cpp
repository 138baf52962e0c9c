#include "rows/file_traits.h"

#include <algorithm>

#include "rows/read/parquet/variant_layouts.h"
#include "table/table.h"

namespace icekeel::rows {
namespace {

/// Objects that serve as maps have other keys in every file, and each key would cost two columns.
constexpr std::size_t max_shredded_fields = 500;

void merge_layout(Type& into, const Type& more) {
  if (into.kind == TypeKind::unknown) into = more;
  if (into.kind != more.kind) return;
  for (const Field& field : more.fields) {
    const auto own = std::ranges::find(into.fields, field.name, &Field::name);
    if (own != into.fields.end()) {
      merge_layout(own->type, field.type);
    } else if (into.fields.size() < max_shredded_fields) {
      into.fields.push_back(field);
    }
  }
}

}  // namespace

VariantLayouts read_variant_layouts(const table::Table& table, const ContentFile& file) {
  std::set<int> variant_ids;
  for (const Column& column : all_columns(table.metadata.current_schema())) {
    if (column.field->type.kind == TypeKind::variant) variant_ids.insert(column.field->id);
  }
  if (variant_ids.empty() || file.format != "PARQUET") return {};
  return in_file("data file", file.path, [&] {
    return read_variant_layouts(table.store->open_sized(file.path, file.size_bytes), variant_ids);
  });
}

FileTraits read_traits(const table::Table& table, const ContentFile& file) {
  VariantLayouts variants = read_variant_layouts(table, file);
  return {in_file("data file", file.path, [&] { return table.store->kms_key_of(file.path); }),
          std::move(variants)};
}

void merge_traits(FileTraits& into, const FileTraits& more) {
  if (into.kms_key.empty()) into.kms_key = more.kms_key;
  for (const auto& [id, layout] : more.variants) merge_layout(into.variants[id], layout);
}

}  // namespace icekeel::rows
