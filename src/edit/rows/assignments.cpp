#include "edit/rows/assignments.h"

#include <arrow/array/array_nested.h>

#include "base/error.h"
#include "edit/rows/assignable.h"
#include "format/filter/literal.h"
#include "format/metadata_columns.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

/// Moves to the comma that ends the expression, or to the end of the text.
void skip_expression(SqlTokens& tokens) {
  for (int depth = 0; !tokens.at_end() && (depth > 0 || !tokens.peek().is(",")); tokens.take()) {
    const Token& token = tokens.peek();
    if (token.is("(") || token.is("[") || token.is("{")) ++depth;
    if (token.is(")") || token.is("]") || token.is("}")) --depth;
  }
}

/// Null if the tokens up to `last` are no constant, or one that only an SQL engine can read.
rows::ArrayPtr take_constant(SqlTokens& tokens, std::size_t last, const Column& column) {
  const Field& field = *column.field;
  if (tokens.position() + 1 == last && tokens.peek().is("default"))
    return rows::repeated_default(field, &Field::write_default, 1);
  const auto literal = take_literal(tokens);
  if (!literal || tokens.position() != last) return nullptr;
  if (literal->kind == LiteralKind::null) return rows::repeated(field.type, {}, 1);
  if (field.type.kind >= TypeKind::variant) return nullptr;
  const auto value = literal_value(*literal, field.type);
  if (!value) refuse_literal(*literal, column);
  return rows::repeated(field.type, *value, 1);
}

std::optional<int> take_like_column(SqlTokens& tokens, std::size_t last, const Schema& schema,
                                    const Type& type) {
  if (tokens.position() + 1 != last || !tokens.peek().is_name()) return std::nullopt;
  const auto found = std::ranges::find(schema.fields, tokens.peek().text, &Field::name);
  if (found == schema.fields.end() || to_string(found->type) != to_string(type)) return std::nullopt;
  return found->id;
}

void check_target(const Column& column, const std::vector<Column>& earlier) {
  if (column.repeated) {
    throw Error(ErrorKind::usage, fmt::format("{} lies inside a list or map", column.name()),
                "Assign the whole list or map.");
  }
  for (const Column& other : earlier) {
    const auto [own_end, other_end] = std::ranges::mismatch(column.path, other.path);
    if (own_end == column.path.end() || other_end == other.path.end()) {
      throw Error(ErrorKind::usage, fmt::format("{} is assigned twice", column.name()),
                  "Keep one of the assignments.");
    }
  }
}

rows::ArrayPtr with_field(const Field& field, const rows::ArrayPtr& old, int field_id,
                          const rows::ArrayPtr& values) {
  if (field.id == field_id) return values;
  if (!path_to_field({field}, field_id)) return old;
  std::vector<rows::ArrayPtr> children =
      rows::checked(static_cast<const arrow::StructArray&>(*old).Flatten());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < children.size(); ++i) {
    names.push_back(field.type.fields[i].name);
    children[i] = with_field(field.type.fields[i], children[i], field_id, values);
  }
  return rows::make_struct(names, children, old->length(), nullptr);
}

rows::ArrayPtr new_values(const Assignment& assignment, const Schema& schema, const rows::Batch& rows,
                          query::Expressions& expressions) {
  if (assignment.constant) return rows::take(assignment.constant, std::vector<std::int32_t>(rows.rows));
  if (assignment.copied_field_id) return rows::field_values(schema.fields, rows, *assignment.copied_field_id);
  rows::Batch inputs{.rows = rows.rows};
  for (const Field& field : assignment.expression.columns)
    inputs.columns.push_back(rows::field_values(schema.fields, rows, field.id));
  rows::ArrayPtr values = expressions.evaluate(assignment.expression, inputs);
  check_values(assignment.expression.type, *values);
  return values;
}

}  // namespace

std::vector<Assignment> parse_assignments(std::string_view text, const Schema& schema,
                                          query::Expressions& expressions) {
  SqlTokens tokens(text);
  std::vector<Assignment> assignments;
  std::vector<Column> columns;
  do {
    const Column column = resolve_column(schema, tokens.take_path());
    check_target(column, columns);
    columns.push_back(column);
    tokens.expect("=");
    const std::size_t first = tokens.position();
    skip_expression(tokens);
    const std::size_t last = tokens.position();
    if (first == last) tokens.fail("a value");
    tokens.seek(first);
    Assignment assignment{column.field->id, take_constant(tokens, last, column)};
    tokens.seek(first);
    if (!assignment.constant)
      assignment.copied_field_id = take_like_column(tokens, last, schema, column.field->type);
    tokens.seek(last);
    if (!assignment.constant && !assignment.copied_field_id) {
      assignment.expression =
          expressions.parse(tokens.source_between(first, last), schema, column.field->type);
      check_assignable(assignment.expression);
    }
    assignments.push_back(std::move(assignment));
  } while (tokens.accept(","));
  return assignments;
}

rows::Batch assign(const std::vector<Assignment>& assignments, const Schema& schema, const rows::Batch& rows,
                   query::Expressions& expressions) {
  rows::Batch result = rows;
  for (const Assignment& assignment : assignments) {
    const rows::ArrayPtr values = new_values(assignment, schema, rows, expressions);
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      result.columns[i] = with_field(schema.fields[i], result.columns[i], assignment.field_id, values);
    }
  }
  return result;
}

}  // namespace icekeel::edit
