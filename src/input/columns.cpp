#include "input/columns.h"

#include <algorithm>

#include "input/names.h"

namespace icekeel::input {
namespace {

Type united(Type a, Type b) {
  using enum TypeKind;
  if (a.kind > b.kind) std::swap(a, b);
  if (a.kind == unknown) return b;
  if (a.kind == b.kind && a.is_nested()) {
    unite_columns(a.fields, b.fields);
    return a;
  }
  if (to_string(a) == to_string(b)) return a;
  // The reader then rejects a file whose geometries use another reference system.
  if (b.kind == geometry || b.kind == geography) return b;
  const bool is_whole = a.kind == int32 || a.kind == int64;
  if (is_whole && b.kind == int64) return b;
  if (a.kind >= int32 && b.kind <= float64) return {.kind = float64};
  if (b.kind == decimal && (is_whole || a.kind == decimal))
    return {.kind = decimal, .precision = 38, .scale = std::max(a.scale, b.scale)};
  if ((a.kind == date || a.is_timestamp()) && b.is_timestamp())
    return {.kind = a.has_zone() || b.has_zone() ? timestamptz : timestamp};
  return {.kind = string};
}

}  // namespace

void unite_columns(std::vector<Field>& columns, const std::vector<Field>& more) {
  for (const Field& field : more) {
    if (const auto place = find_named(columns, field.name)) {
      columns[*place].type = united(columns[*place].type, field.type);
    } else {
      columns.push_back(field);
    }
  }
}

void settle_types(std::vector<Field>& columns) {
  for (Field& field : columns) {
    Type& type = field.type;
    if (type.kind == TypeKind::unknown || (type.is_nested() && type.fields.empty()))
      type.kind = TypeKind::string;
    if (type.is_timestamp()) type.kind = type.has_zone() ? TypeKind::timestamptz : TypeKind::timestamp;
    settle_types(type.fields);
  }
}

}  // namespace icekeel::input
