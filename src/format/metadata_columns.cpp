#include "format/metadata_columns.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "format/manifest/manifest_entry.h"

namespace icekeel::inline format {

Field position_column() {
  return {row_position_id, "_pos", {.kind = TypeKind::int64}, /*required=*/true};
}

std::vector<Field> lineage_columns() {
  return {{row_id_field_id, "_row_id", {.kind = TypeKind::int64}},
          {last_updated_sequence_field_id, "_last_updated_sequence_number", {.kind = TypeKind::int64}}};
}

std::vector<Field> changelog_columns() {
  // The spec reserves the first three ids for these. It has none for the last, which no table stores.
  return {{2147483543, "_change_type", {.kind = TypeKind::string}, /*required=*/true},
          {2147483542, "_change_ordinal", {.kind = TypeKind::int32}, /*required=*/true},
          {2147483541, "_commit_snapshot_id", {.kind = TypeKind::int64}, /*required=*/true},
          {2147483447, "_commit_sequence_number", {.kind = TypeKind::int64}, /*required=*/true}};
}

std::vector<Field> position_delete_columns() {
  return {{delete_file_path_id, "file_path", {.kind = TypeKind::string}, /*required=*/true},
          {delete_position_id, "pos", {.kind = TypeKind::int64}, /*required=*/true}};
}

Schema with_metadata_columns(Schema schema) {
  std::vector<Field> columns = {{row_file_id, "_file", {.kind = TypeKind::string}, /*required=*/true},
                                position_column(),
                                {row_spec_id, "_spec_id", {.kind = TypeKind::int32}, /*required=*/true}};
  columns.append_range(lineage_columns());
  for (Field& column : columns) {
    const auto has_its_name = [&](const Field& field) { return lowercase(field.name) == column.name; };
    if (std::ranges::none_of(schema.fields, has_its_name)) schema.fields.push_back(std::move(column));
  }
  return schema;
}

std::optional<Field> path_to_field(const std::vector<Field>& fields, int field_id) {
  for (const Field& field : fields) {
    if (field.id == field_id) return field;
    if (field.type.kind != TypeKind::structure) continue;
    if (auto inner = path_to_field(field.type.fields, field_id)) {
      Field narrowed = field;
      narrowed.type.fields = {*std::move(inner)};
      return narrowed;
    }
  }
  return std::nullopt;
}

std::optional<Field> path_to_field(const TableMetadata& metadata, int field_id) {
  if (auto field = path_to_field(metadata.current_schema().fields, field_id)) return field;
  for (const Schema& schema : std::views::reverse(metadata.schemas)) {
    if (auto field = path_to_field(schema.fields, field_id)) return field;
  }
  return std::nullopt;
}

}  // namespace icekeel::inline format
