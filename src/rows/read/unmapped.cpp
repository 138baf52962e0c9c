#include "rows/read/unmapped.h"

#include <algorithm>

#include "base/text.h"
#include "format/table_properties.h"
#include "rows/read/mapping.h"

namespace icekeel::rows {
namespace {

void find_unmapped(const std::vector<StoredField>& stored, const std::vector<Field>& fields,
                   const std::string& parent, std::vector<std::string>& names);

void find_unmapped_within(const StoredField& stored, const Type& type, const std::string& name,
                          std::vector<std::string>& names) {
  if (type.kind == TypeKind::structure) return find_unmapped(stored.children, type.fields, name + ".", names);
  // The children of a list or a map are read by position, with or without ids.
  for (std::size_t i = 0; i < std::min(stored.children.size(), type.fields.size()); ++i)
    find_unmapped_within(stored.children[i], type.fields[i].type, name + "." + type.fields[i].name, names);
}

void find_unmapped(const std::vector<StoredField>& stored, const std::vector<Field>& fields,
                   const std::string& parent, std::vector<std::string>& names) {
  for (const StoredField& column : stored) {
    if (!column.id && !column.is_mapped) names.push_back(parent + column.name);
    if (!column.id || column.children.empty()) continue;
    // A column whose id the schema lacks has been dropped, with all that it holds.
    if (const auto field = std::ranges::find(fields, *column.id, &Field::id); field != fields.end())
      find_unmapped_within(column, field->type, parent + column.name, names);
  }
}

}  // namespace

std::vector<std::string> unmapped_columns(const TableMetadata& metadata,
                                          const std::vector<StoredField>& stored) {
  std::vector<std::string> names;
  find_unmapped(stored, metadata.current_schema().fields, "", names);
  if (names.empty()) return names;
  for (const std::string& dropped :
       split(table_property::drop_unmapped_columns.read(metadata.properties), ','))
    std::erase(names, trim(dropped));
  return names;
}

std::vector<std::string> read_unmapped_columns(const table::Table& table, const ContentFile& file) {
  return in_file("data file", file.path, [&] {
    const std::unique_ptr<StoredFile> stored = open_stored_file(*table.store, file);
    apply_name_rules(name_rules(table.metadata), stored->fields());
    return unmapped_columns(table.metadata, stored->fields());
  });
}

Error unmapped_error(std::string_view path, const std::vector<std::string>& columns) {
  return {ErrorKind::unsupported,
          fmt::format(
              "{} stores {} with neither a field id nor a name mapping, and a rewrite would lose the values",
              path, join(columns, ", ")),
          fmt::format("To keep them: icekeel alter TABLE --map-column {}. To drop them: icekeel alter TABLE "
                      "--property {}",
                      shell_quote(columns.front() + " to COLUMN"),
                      shell_quote(fmt::format("{}={}", table_property::drop_unmapped_columns.key,
                                              join(columns, ","))))};
}

}  // namespace icekeel::rows
