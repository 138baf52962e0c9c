#include "rows/read/projection.h"

#include <arrow/array/array_nested.h>

#include <algorithm>

#include "base/error.h"
#include "format/manifest/manifest_entry.h"
#include "format/table_properties.h"
#include "rows/nested.h"
#include "rows/read/convert.h"
#include "rows/read/parquet/unshred.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

void want_whole(StoredField& stored) {
  stored.is_wanted = true;
  std::ranges::for_each(stored.children, want_whole);
}

/// Reads just enough of the field to tell which rows are null.
void want_outline(StoredField& stored) {
  stored.is_wanted = true;
  if (stored.shape != StoredShape::structure) return want_whole(stored);
  if (!stored.children.empty() && std::ranges::none_of(stored.children, &StoredField::is_wanted)) {
    want_outline(stored.children.front());
  }
}

StoredShape shape_of(const Type& type) {
  switch (type.kind) {
    case TypeKind::variant:
    case TypeKind::structure: return StoredShape::structure;
    case TypeKind::list: return StoredShape::list;
    case TypeKind::map: return StoredShape::map;
    default: return StoredShape::primitive;
  }
}

ColumnSource read_from(const Field& field, StoredField& stored, const Constants& constants) {
  const Type& type = field.type;
  if (type.kind == TypeKind::unknown) {
    want_outline(stored);  // A list or map cannot be read without its children.
    return {.field = &field, .stored = &stored};
  }
  if (stored.shape != shape_of(type)) {
    fail_invalid("column {} is not stored as a {}", field.name, to_string(type));
  }
  ColumnSource source{.field = &field, .stored = &stored};
  stored.is_wanted = true;
  if (type.kind == TypeKind::variant) {
    want_whole(stored);
  } else if (type.kind == TypeKind::structure) {
    source.children = find_sources(type.fields, stored.children, constants);
    want_outline(stored);
  } else if (type.is_nested()) {
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      source.children.push_back(read_from(type.fields[i], stored.children.at(i), constants));
    }
  } else {
    stored.wanted_as = &type;
  }
  return source;
}

/// A field id in the file takes precedence over one from the name mapping.
StoredField* find_stored(std::vector<StoredField>& stored, int id, bool accepts_mapped) {
  StoredField* mapped = nullptr;
  for (StoredField& field : stored) {
    if (field.id != id) continue;
    if (!field.is_mapped) return &field;
    if (mapped == nullptr && accepts_mapped) mapped = &field;
  }
  return mapped;
}

Value partition_value(const Type& type, const Value& value) {
  if (is_null(value)) return value;
  const auto fitted = if_in_range(type, value);
  if (!fitted) fail_invalid("its partition value is no {}", to_string(type));
  return *fitted;
}

ArrayPtr column_from(const ColumnSource& source, const ArrayPtr& stored);

std::vector<ArrayPtr> columns_from(const std::vector<ColumnSource>& sources,
                                   const std::vector<StoredField>& stored,
                                   const std::vector<ArrayPtr>& arrays, std::int64_t rows) {
  std::vector<std::size_t> array_of_field;
  std::size_t wanted = 0;
  for (const StoredField& field : stored) array_of_field.push_back(field.is_wanted ? wanted++ : 0);
  if (wanted != arrays.size())
    fail_invalid("{} columns were asked for and {} were read", wanted, arrays.size());

  std::vector<ArrayPtr> columns;
  for (const ColumnSource& source : sources) {
    if (source.stored != nullptr) {
      columns.push_back(with_context("column " + source.field->name, [&] {
        return column_from(source, arrays[array_of_field[source.stored - stored.data()]]);
      }));
    } else if (source.fill->IsNull(0)) {
      columns.push_back(repeated(source.field->type, {}, rows));
    } else {
      columns.push_back(take(source.fill, std::vector<std::int32_t>(rows)));
    }
  }
  return columns;
}

ArrayPtr column_from(const ColumnSource& source, const ArrayPtr& stored) {
  const Type& type = source.field->type;
  if (type.kind == TypeKind::unknown) return repeated(type, {}, stored->length());
  if (type.kind == TypeKind::variant) return unshred_variants(*stored);
  if (!type.is_nested()) return convert_primitive(stored, type);
  if (type.kind == TypeKind::structure) {
    std::vector<std::string> names;
    for (const Field& field : type.fields) names.push_back(field.name);
    const auto& fields = static_cast<const arrow::StructArray&>(*stored).fields();
    return make_struct(names,
                       columns_from(source.children, source.stored->children, fields, stored->length()),
                       stored->length(), validity_of(*stored));
  }
  std::vector<ArrayPtr> children = repeated_children(*stored);
  for (std::size_t i = 0; i < children.size(); ++i)
    children[i] = column_from(source.children.at(i), children[i]);
  return with_repeated_children(*stored, children);
}

}  // namespace

std::vector<ColumnSource> find_sources(const std::vector<Field>& fields, std::vector<StoredField>& stored,
                                       const Constants& constants) {
  const bool lacks_ids = !stored.empty() && std::ranges::none_of(stored, [](const StoredField& field) {
    return field.id.has_value();
  });
  std::vector<ColumnSource> sources;
  for (const Field& field : fields) {
    const auto constant = constants.find(field.id);
    const bool is_constant = constant != constants.end();
    StoredField* found = find_stored(stored, field.id, /*accepts_mapped=*/!is_constant);
    if (found != nullptr && field.type.kind != TypeKind::unknown) {
      sources.push_back(read_from(field, *found, constants));
    } else if (is_constant) {
      sources.push_back(
          {.field = &field, .fill = repeated(field.type, partition_value(field.type, constant->second), 1)});
    } else if (lacks_ids && field.id < last_updated_sequence_field_id) {
      throw Error(
          ErrorKind::unsupported,
          fmt::format("its columns, such as '{}', have no field ids, and no name mapping gives them any",
                      stored.front().name),
          fmt::format("Set the table property {}, as the job that imported the file should have.",
                      table_property::name_mapping.key));
    } else {
      sources.push_back({.field = &field, .fill = repeated_default(field, &Field::initial_default, 1)});
    }
  }
  return sources;
}

Batch project(const std::vector<ColumnSource>& sources, const std::vector<StoredField>& stored,
              const Batch& rows) {
  return {columns_from(sources, stored, rows.columns, rows.rows), rows.rows};
}

}  // namespace icekeel::rows
