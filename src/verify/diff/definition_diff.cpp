#include "verify/diff/definition_diff.h"

#include <algorithm>

#include "base/secret_text.h"
#include "format/history.h"
#include "format/table_properties.h"

namespace icekeel::verify {
namespace {

void widen_fields(std::vector<Field>& fields, const Schema& other) {
  // Each promotion leads to a later kind, or to more digits.
  const auto width = [](const Field& field) { return std::pair(field.type.kind, field.type.precision); };
  for (Field& field : fields) {
    widen_fields(field.type.fields, other);
    const auto column = field.type.is_nested() ? std::nullopt : find_column(other, field.id);
    if (!column || width(*column->field) <= width(field)) continue;
    field.type = column->field->type;
    field.initial_default = column->field->initial_default;
  }
}

}  // namespace

Schema widened_as(Schema schema, const Schema& other) {
  widen_fields(schema.fields, other);
  return schema;
}

std::vector<ColumnDifference> diff_schemas(const Schema& before, const Schema& after) {
  std::vector<ColumnDifference> differences;
  // The nested fields of an added or dropped column are not listed separately.
  const auto list_missing = [&](const Schema& from, const Schema& other, bool is_added) {
    std::vector<std::string> last;
    for (const Column& column : all_columns(from)) {
      if (find_column(other, column.field->id) ||
          (!last.empty() && std::ranges::mismatch(last, column.path).in1 == last.end()))
        continue;
      last = column.path;
      ColumnDifference& difference = differences.emplace_back(is_added ? "added" : "dropped", column.name());
      (is_added ? difference.after : difference.before) = to_string(column.field->type);
    }
  };
  list_missing(before, after, /*is_added=*/false);
  for (const Column& column : all_columns(after)) {
    const auto old = find_column(before, column.field->id);
    if (!old) continue;
    const auto note = [&](const char* change, const std::optional<std::string>& was,
                          const std::optional<std::string>& is) {
      if (was != is) differences.push_back({change, column.name(), was, is});
    };
    const auto nullability = [](const Field& field) { return field.required ? "required" : "optional"; };
    note("renamed", old->field->name, column.field->name);
    if (!column.field->type.is_nested())
      note("type", to_string(old->field->type), to_string(column.field->type));
    note("required", nullability(*old->field), nullability(*column.field));
    note("default", old->field->write_default, column.field->write_default);
  }
  list_missing(after, before, /*is_added=*/true);
  return differences;
}

std::optional<Properties> properties_at(const table::Table& table, const std::string& ref) {
  const TableMetadata& metadata = table.metadata;
  const Snapshot* snapshot = resolve_ref(metadata, ref);
  const auto found = metadata.refs.find(ref);
  if (snapshot == nullptr || (found != metadata.refs.end() && found->second.is_branch))
    return metadata.properties;

  const auto& log = metadata.metadata_log;
  const auto is_late_enough = [&](const MetadataLogEntry& entry) {
    return entry.timestamp_ms >= snapshot->timestamp_ms;
  };
  for (auto entry = std::ranges::find_if(log, is_late_enough); entry != log.end(); ++entry) {
    try {
      const TableMetadata then = catalog::read_metadata_file(*table.store, entry->file).metadata;
      if (then.find_snapshot(snapshot->id) == nullptr) continue;
      // The oldest file of the log may be of a much later commit.
      const bool made_it = entry != log.begin() || entry->timestamp_ms == snapshot->timestamp_ms;
      return made_it ? std::optional(then.properties) : std::nullopt;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found) throw;
      return std::nullopt;
    }
  }
  return metadata.properties;
}

std::vector<PropertyDifference> diff_properties(const Properties& before, const Properties& after) {
  Properties both = before;
  both.insert_range(after);
  std::vector<PropertyDifference> differences;
  for (const auto& [key, value] : both) {
    if (key.starts_with(table_property::journal_prefix) || key.starts_with(table_property::cursor_prefix) ||
        key.starts_with(table_property::merge_record_prefix))
      continue;
    const auto shown = [&](const Properties& properties) {
      return find_property(properties, key).transform([&](std::string_view text) {
        return shown_value(key, text);
      });
    };
    if (find_property(before, key) != find_property(after, key))
      differences.push_back({key, shown(before), shown(after)});
  }
  return differences;
}

std::vector<Field> identity_columns(std::span<const std::string> names, const TableMetadata& table,
                                    const Schema& schema) {
  std::vector<Field> keys;
  for (const std::string& name : names)
    keys.push_back(*with_context("--on", [&] { return resolve_column(schema, {name}); }).field);
  for (const int id :
       keys.empty() && table.format_version < 3 ? schema.identifier_field_ids : std::vector<int>())
    keys.push_back(*find_column(schema, id).value().field);
  return keys;
}

}  // namespace icekeel::verify
