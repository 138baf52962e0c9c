#include <algorithm>

#include "base/json/json.h"
#include "base/text.h"
#include "edit/alter/draft.h"
#include "edit/definition.h"
#include "format/values/value_text.h"

namespace icekeel::edit {
namespace {

using enum TypeKind;

/// A column of the draft, and the vector of fields that holds it. Any change to that vector invalidates this.
struct Place {
  Column column;
  std::vector<Field>* siblings = nullptr;
  Field* field = nullptr;
  TypeKind parent = structure;
  bool is_in_key = false;

  std::string name() const { return column.name(); }
};

/// As in Spark, a struct's field may be named without the `element` or `value` that holds the struct.
ColumnPath full_path(const Schema& schema, const ColumnPath& typed) {
  ColumnPath path;
  const Type* type = nullptr;
  for (const std::string& name : typed) {
    const auto is_named = [&](const Field& field) { return lowercase(field.name) == lowercase(name); };
    if (type != nullptr && (type->kind == list || type->kind == map) &&
        std::ranges::none_of(type->fields, is_named)) {
      path.push_back(type->fields.back().name);
      type = &type->fields.back().type;
    }
    const std::vector<Field>& fields = type == nullptr ? schema.fields : type->fields;
    const auto found = std::ranges::find_if(fields, is_named);
    if (found == fields.end()) return typed;
    path.push_back(name);
    type = &found->type;
  }
  return path;
}

Place locate(Schema& schema, const ColumnPath& typed) {
  Place place{.column = resolve_column(schema, full_path(schema, typed)), .siblings = &schema.fields};
  for (const std::string& name : place.column.path) {
    if (place.field != nullptr) {
      place.parent = place.field->type.kind;
      place.siblings = &place.field->type.fields;
    }
    place.field = &*std::ranges::find(*place.siblings, name, &Field::name);
    place.is_in_key |= place.parent == map && name == "key";
  }
  return place;
}

Place locate_changeable(Draft& draft, const ColumnPath& typed) {
  Place place = locate(draft.schema, typed);
  if (place.is_in_key) {
    refuse(fmt::format("'{}' is a map's key, which cannot change", place.name()),
           "Keys that differ could become equal. Add a new map instead.");
  }
  return place;
}

Place locate_struct_field(Draft& draft, const ColumnPath& typed) {
  Place place = locate_changeable(draft, typed);
  if (place.parent != structure) {
    refuse(fmt::format("'{}' is part of a list or a map, not a column of its own", place.name()),
           "Name the list or the map itself.");
  }
  return place;
}

std::string child_name(ColumnPath parent, const std::string& name) {
  parent.push_back(name);
  return join(parent, ".");
}

void check_name_is_free(const std::vector<Field>& fields, const ColumnPath& parent, const Field& named) {
  for (const Field& field : fields) {
    if (field.id != named.id && lowercase(field.name) == lowercase(named.name)) {
      refuse(fmt::format("there is already a column '{}'", child_name(parent, field.name)),
             "Names must differ in more than case, which most engines ignore.");
    }
  }
}

/// Puts `field` among `fields`, which are those of `parent`, and says where.
std::string insert(std::vector<Field>& fields, const ColumnPath& parent, Field field,
                   const Position& position) {
  using enum Position::Kind;
  if (position.kind == first || position.kind == last) {
    fields.insert(position.kind == first ? fields.begin() : fields.end(), std::move(field));
    return position.kind == first ? "first" : "last";
  }
  const std::string typed = join(position.sibling, ".");
  const auto sibling = std::ranges::find_if(fields, [&](const Field& other) {
    return lowercase(other.name) == lowercase(typed) ||
           lowercase(child_name(parent, other.name)) == lowercase(typed);
  });
  if (sibling == fields.end()) {
    std::vector<std::string> names;
    for (const Field& other : fields) names.push_back(other.name);
    refuse(fmt::format("'{}' is not another column beside '{}'", typed, child_name(parent, field.name)),
           suggest_one_of(typed, names));
  }
  std::string where = (position.kind == after ? "after " : "before ") + sibling->name;
  fields.insert(sibling + (position.kind == after ? 1 : 0), std::move(field));
  return where;
}

bool can_promote(const Type& from, const Type& to, int format_version) {
  switch (from.kind) {
    case int32: return to.kind == int64;
    case float32: return to.kind == float64;
    case decimal: return to.kind == decimal && to.scale == from.scale && to.precision > from.precision;
    case date: return format_version > 2 && (to.kind == timestamp || to.kind == timestamp_ns);
    case unknown: return !to.is_nested();
    default: return false;
  }
}

/// A timestamp differs from its date, and hashes differently, but has the same year, month and day.
void check_date_partitions(const Draft& draft, const Place& place) {
  std::vector<PartitionSpec> specs = draft.base.specs;
  specs.push_back(draft.spec);
  for (const PartitionSpec& spec : specs) {
    for (const PartitionField& field : spec.fields) {
      if (!std::ranges::contains(field.source_ids, place.field->id) || field.transform.is_temporal() ||
          field.transform.kind == TransformKind::always_null)
        continue;
      refuse(fmt::format("'{}' cannot become a timestamp: files are partitioned by {}", place.name(),
                         describe(field.transform, place.name())),
             "Queries would look in the wrong partitions. Add a new column instead.");
    }
  }
}

void promote_default(std::optional<std::string>& text, const Type& from, const Type& to) {
  if (!text) return;
  std::optional<Value> value = value_from_json(from, Json::parse(*text));
  if (is_null(*value)) return;
  if (from.kind == date) value = promote_date(to, std::get<std::int64_t>(*value));
  if (!value) refuse(fmt::format("the default {} is out of range for {}", *text, to_string(to)), "");
  text = to_text(to_json(to, *value));
}

}  // namespace

void alter(Draft& draft, const AddColumn& add) {
  std::vector<Field>* fields = &draft.schema.fields;
  ColumnPath parent;
  if (!add.parent.empty()) {
    const Place place = locate_changeable(draft, add.parent);
    parent = place.column.path;
    Type* type = &place.field->type;
    if (type->kind == list || type->kind == map) {
      parent.push_back(type->fields.back().name);
      type = &type->fields.back().type;
    }
    if (type->kind != structure) {
      refuse(fmt::format("'{}' is not a struct, so it cannot hold '{}'", place.name(), add.field.name),
             "To put a dot in a name, quote the name with backticks.");
    }
    fields = &type->fields;
  }
  Field field = add.field;
  const std::string name = child_name(parent, field.name);
  if (field.required && !field.initial_default) {
    refuse(fmt::format("'{}' cannot be NOT NULL: the rows already written have no value for it", name),
           "Leave out NOT NULL or, in format version 3, give it a DEFAULT.");
  }
  assign_field_ids({&field, 1}, draft.last_column_id);
  check_name_is_free(*fields, parent, field);
  std::string effect = fmt::format("add the column {} {}", name, to_string(field.type));
  if (field.initial_default)
    effect += fmt::format(", which is {} in the rows already written", *field.initial_default);
  const std::string where = insert(*fields, parent, std::move(field), add.position);
  draft.effects.push_back(add.position.kind == Position::Kind::last ? effect : effect + ", " + where);
}

void alter(Draft& draft, const DropColumn& drop) {
  const Place place = locate_struct_field(draft, drop.column);
  draft.effects.push_back("drop the column " + place.name());
  carry_column_settings(draft, place.column, std::nullopt);
  std::erase_if(*place.siblings, [id = place.field->id](const Field& field) { return field.id == id; });
}

void alter(Draft& draft, const RenameColumn& rename) {
  const Place place = locate_struct_field(draft, rename.column);
  const ColumnPath parent(place.column.path.begin(), place.column.path.end() - 1);
  const std::string& name = rename.name.back();
  if (rename.name.size() > 1 && lowercase(join(rename.name, ".")) != lowercase(child_name(parent, name))) {
    refuse(fmt::format("'{}' cannot move to another struct", place.name()),
           "Give only its own new name. To put a dot in a name, quote the name with backticks.");
  }
  if (name == place.field->name) return;
  check_name_is_free(*place.siblings, parent, {.id = place.field->id, .name = name});
  draft.effects.push_back(fmt::format("rename the column {} to {}", place.name(), name));
  carry_column_settings(draft, place.column, name);
  place.field->name = name;
}

void alter(Draft& draft, const MoveColumn& move) {
  const Place place = locate_struct_field(draft, move.column);
  const ColumnPath parent(place.column.path.begin(), place.column.path.end() - 1);
  const auto index = place.field - place.siblings->data();
  Field field = std::move(*place.field);
  const int id = field.id;
  place.siblings->erase(place.siblings->begin() + index);
  const std::string where = insert(*place.siblings, parent, std::move(field), move.position);
  if ((*place.siblings)[index].id != id)
    draft.effects.push_back(fmt::format("put the column {} {}", place.name(), where));
}

void alter(Draft& draft, const WidenColumn& widen) {
  const Place place = locate_changeable(draft, widen.column);
  Field& field = *place.field;
  const std::string from = to_string(field.type);
  const std::string to = to_string(widen.type);
  if (from == to && !field.type.is_nested()) return;
  if (!can_promote(field.type, widen.type, draft.base.format_version)) {
    refuse(fmt::format("'{}' cannot change from {} to {}", place.name(), from, to),
           "A type only widens: int to bigint, float to double, a decimal to more digits at the same scale "
           "and, in format version 3, date to timestamp_ntz or timestamp_ns, and unknown to any primitive.");
  }
  if (field.type.kind == date) {
    check_date_partitions(draft, place);
    draft.warnings.emplace_back("not every engine can read dates as timestamps yet; try yours on a copy");
  }
  promote_default(field.initial_default, field.type, widen.type);
  promote_default(field.write_default, field.type, widen.type);
  field.type = widen.type;
  draft.effects.push_back(fmt::format("widen the column {} from {} to {}", place.name(), from, to));
}

void alter(Draft& draft, const MakeOptional& make) {
  const Place place = locate_changeable(draft, make.column);
  if (std::exchange(place.field->required, false))
    draft.effects.push_back("allow nulls in the column " + place.name());
}

void alter(Draft& draft, const SetColumnDefault& set) {
  const Place place = locate_struct_field(draft, set.column);
  SqlTokens tokens(set.literal);
  const auto value = with_context(place.name(), [&] { return take_default(tokens, place.field->type); });
  tokens.expect_end();
  if (std::exchange(place.field->write_default, value) == value) return;
  draft.effects.push_back(
      fmt::format("make {} default to {} in new rows", place.name(), value.value_or("null")));
}

void alter(Draft& draft, const SetColumnComment& set) {
  const Place place = locate_struct_field(draft, set.column);
  if (place.field->doc.value_or("") == set.comment) return;
  place.field->doc = set.comment.empty() ? std::nullopt : std::optional(set.comment);
  draft.effects.push_back(
      fmt::format("{} the comment on {}", set.comment.empty() ? "remove" : "set", place.name()));
}

void alter(Draft& draft, const SetIdentifiers& set) {
  std::vector<int> ids;
  std::vector<std::string> names;
  for (const ColumnPath& path : set.columns) {
    const Column column = resolve_column(draft.schema, path);
    if (std::ranges::contains(ids, column.field->id)) continue;
    ids.push_back(column.field->id);
    names.push_back(column.name());
  }
  if (std::ranges::is_permutation(ids, draft.schema.identifier_field_ids)) return;
  draft.schema.identifier_field_ids = ids;
  draft.effects.push_back("identify rows by " + (ids.empty() ? "no column" : join(names, ", ")));
}

}  // namespace icekeel::edit
