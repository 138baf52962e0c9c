#include "edit/merge/feed_columns.h"

#include <algorithm>

#include "base/text.h"
#include "edit/definition.h"
#include "format/filter/parser.h"
#include "input/columns.h"

namespace icekeel {
namespace {

/// Feeds quote long offsets, and as text "9" would come after "10".
void order_digits_as_numbers(std::vector<Field>& fields, const Observed& record, const std::string& name) {
  const std::size_t dot = find_named(fields, name) ? std::string::npos : name.find('.');
  const auto place = find_named(fields, name.substr(0, dot));
  const auto seen_at = find_named(record.members, name.substr(0, dot));
  if (!place || !seen_at) return;
  Type& type = fields[*place].type;
  const Observed& seen = record.members[*seen_at];
  if (dot != std::string::npos) return order_digits_as_numbers(type.fields, seen, name.substr(dot + 1));
  if (type.kind == TypeKind::string && !seen.shapes[0].has_fractions &&
      seen.texts + seen.dates + seen.booleans + seen.objects + seen.arrays == 0)
    type = {.kind = TypeKind::decimal, .precision = 38};
}

/// Whether a column without values has something that a string would keep, such as "None".
bool spells_out_null(const std::vector<Field>& fields, const Observed& record) {
  return std::ranges::any_of(record.members, [&](const Observed& seen) {
    const auto place = find_named(fields, seen.name);
    if (!place) return false;
    const Type& type = fields[*place].type;
    return type.kind == TypeKind::unknown ? seen.blanks > 0 : spells_out_null(type.fields, seen);
  });
}

void give_type_to_nulls(std::vector<Field>& fields, TypeKind kind) {
  for (Field& field : fields) {
    if (field.type.kind == TypeKind::unknown) field.type.kind = kind;
    give_type_to_nulls(field.type.fields, kind);
  }
}

bool can_test(const std::string& condition, const Schema& schema, Expressions& expressions) {
  try {
    if (!condition.empty()) expressions.parse_filter(condition, schema);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage && error.kind() != ErrorKind::invalid) throw;
    return false;
  }
}

}  // namespace

bool MergeOptions::names(const Field& column) const {
  const std::vector<Field> alone = {column};
  const auto is_it = [&](const std::string& name) {
    return find_named(alone, name) || find_named(alone, name.substr(0, name.find('.')));
  };
  return std::ranges::any_of(order_by, is_it) || !columns_named_in(delete_when, {.fields = alone}).empty();
}

Schema with_feed_columns(Schema schema, Feed& feed, const MergeOptions& options, Expressions& expressions) {
  if ((options.delete_when.empty() && options.order_by.empty()) || !feed.may_have_new_columns())
    return schema;
  std::vector<Field> own = feed.columns_as_found();
  std::erase_if(own, [&](const Field& column) {
    return !options.names(column) || find_named(schema.fields, column.name);
  });
  const Observed seen = feed.text_seen();
  for (const std::string& name : feed.is_all_text() ? options.order_by : std::vector<std::string>())
    order_digits_as_numbers(own, seen, name);
  int last_id = 0;
  for (const Column& column : all_columns(schema)) last_id = std::max(last_id, column.field->id);
  assign_field_ids(own, last_id);

  const auto with_nulls_as = [&](TypeKind kind) {
    std::vector<Field> typed = own;
    give_type_to_nulls(typed, kind);
    settle_types(typed);
    Schema whole = schema;
    whole.fields.append_range(typed);
    return whole;
  };
  // A batch without deletes may have no value in the very column that marks them, and then the condition
  // tells its type. As a string, "None" would pass IS NOT NULL; yet the "-" of `op = '-'` is one.
  std::vector kinds = {TypeKind::timestamptz, TypeKind::boolean, TypeKind::int64};
  if (!spells_out_null(own, seen)) kinds.insert(kinds.begin(), TypeKind::string);
  const auto fitting = std::ranges::find_if(
      kinds, [&](TypeKind kind) { return can_test(options.delete_when, with_nulls_as(kind), expressions); });
  return with_nulls_as(fitting != kinds.end() ? *fitting : TypeKind::string);
}

}  // namespace icekeel
