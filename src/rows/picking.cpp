#include "rows/picking.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "format/metadata_columns.h"
#include "format/sql_tokens.h"
#include "rows/values.h"

namespace icekeel::rows {
namespace {

std::vector<std::string> path_named(const Schema& schema, const std::string& name) {
  if (std::ranges::contains(schema.fields, name, &Field::name)) return {name};
  if (name.find_first_of("\"`") == std::string::npos) return split(trim(name), '.');
  SqlTokens tokens(name);
  std::vector<std::string> path = tokens.take_path();
  tokens.expect_end();
  return path;
}

}  // namespace

Batch PickedColumns::pick(const Batch& batch) const {
  Batch picked = batch;
  for (std::size_t i = 0; i < read.size(); ++i) {
    if (read[i].id != shown[i].id)
      picked.columns[i] = field_values({read[i]}, {{batch.columns[i]}, batch.rows}, shown[i].id);
  }
  return picked;
}

PickedColumns pick_columns(const Schema& schema, const std::vector<std::string>& names) {
  if (names.empty()) return {schema.fields, schema.fields};
  const Schema whole = with_metadata_columns(schema);
  PickedColumns picked;
  const auto add = [&](const Field& field, std::string name) {
    if (std::ranges::contains(picked.shown, field.id, &Field::id)) return;
    picked.read.push_back(path_to_field(whole.fields, field.id).value());
    Field& shown = picked.shown.emplace_back(field);
    shown.name = std::move(name);
    shown.required = field.required && picked.read.back().id == field.id;
  };
  for (const std::string& name : names) {
    if (name == "*") {
      for (const Field& field : schema.fields) add(field, field.name);
      continue;
    }
    const Column column = resolve_column(whole, path_named(whole, name));
    if (column.repeated) {
      throw Error(ErrorKind::usage, fmt::format("{} lies inside a list or map", column.name()),
                  fmt::format("Name the whole column, {}, or use `icekeel sql`.", column.path.front()));
    }
    add(*column.field, column.name());
  }
  return picked;
}

}  // namespace icekeel::rows
