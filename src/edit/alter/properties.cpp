#include <algorithm>
#include <ranges>

#include "base/secret_text.h"
#include "base/text.h"
#include "edit/alter/draft.h"
#include "edit/alter/name_mapping.h"
#include "edit/definition.h"
#include "format/table_properties.h"

namespace icekeel::edit {
namespace {

constexpr std::string_view column_marker = ".column.";

/// The column's whole path, and Java's short one, which leaves out an `element` or `value` that is a struct.
std::vector<ColumnPath> accepted_paths(const Schema& schema, const Column& column) {
  ColumnPath brief;
  const std::vector<Field>* fields = &schema.fields;
  bool is_member = false;
  for (const std::string& name : column.path) {
    const Type& type = std::ranges::find(*fields, name, &Field::name)->type;
    if (!is_member || type.kind != TypeKind::structure) brief.push_back(name);
    is_member = type.kind != TypeKind::structure;
    fields = &type.fields;
  }
  return {column.path, brief};
}

}  // namespace

void alter(Draft& draft, const SetProperty& set) {
  if (find_property(draft.properties, set.key) == set.value) return;
  check_properties({{set.key, set.value}}, draft.schema);
  draft.properties[set.key] = set.value;
  draft.effects.push_back(fmt::format("set {} to {}", set.key, shown_value(set.key, set.value)));
}

void alter(Draft& draft, const UnsetProperty& unset) {
  if (draft.properties.erase(unset.key) > 0) return draft.effects.push_back("unset " + unset.key);
  const std::vector<std::string> keys(std::from_range, std::views::keys(draft.properties));
  draft.warnings.emplace_back(
      trim(fmt::format("{} is not set. {}", unset.key, did_you_mean(unset.key, keys))));
}

void alter(Draft& draft, const MapColumn& map) {
  const Column column = resolve_column(draft.schema, map.column);
  const auto before = table_property::name_mapping.find(draft.properties);
  const std::string whole = before ? std::string(*before) : evolve_name_mapping("[]", {}, draft.schema).json;
  std::string after = with_mapped_name(whole, draft.schema, column, map.stored_name.back());
  if (after == before) return;
  draft.properties[table_property::name_mapping.key] = std::move(after);
  draft.effects.push_back(
      fmt::format("read {} from '{}' in files without field ids", column.name(), map.stored_name.back()));
}

void carry_column_settings(Draft& draft, const Column& column, const std::optional<std::string>& name) {
  const std::vector<Column> columns = all_columns(draft.schema);
  for (const auto& [key, value] : Properties(draft.properties)) {
    const auto marker = key.find(column_marker);
    if (!key.starts_with("write.") || marker == std::string::npos) continue;
    const std::string prefix = key.substr(0, marker + column_marker.size());
    const std::string named = key.substr(prefix.size());
    // "a.b" may be a column of its own, with a dot in its name.
    const auto exact = std::ranges::find(columns, named, &Column::name);
    if (exact != columns.end() &&
        !std::ranges::equal(exact->path | std::views::take(column.path.size()), column.path))
      continue;
    for (ColumnPath path : accepted_paths(draft.schema, column)) {
      const std::string old = join(path, ".");
      if (named != old && !named.starts_with(old + ".")) continue;
      draft.properties.erase(key);
      path.back() = name.value_or("");
      const std::string renamed = prefix + join(path, ".") + named.substr(old.size());
      if (name) draft.properties[renamed] = value;
      draft.effects.push_back(name ? fmt::format("rename the property {} to {}", key, renamed)
                                   : "unset " + key);
      break;
    }
  }
}

}  // namespace icekeel::edit
