#include "edit/rows/assignable.h"

#include <arrow/array/array_nested.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "rows/arrow_status.h"
#include "rows/nested.h"
#include "rows/values.h"

namespace icekeel::edit {
namespace {

bool is_in_nanoseconds(const Type& type) {
  return type.is_timestamp() && type.ticks_per_second() == nanos_per_second;
}

template <typename Test>
bool any_part(const Type& type, Test test) {
  return test(type) ||
         std::ranges::any_of(type.fields, [&](const Field& field) { return any_part(field.type, test); });
}

template <typename Test>
bool uses(const query::Expression& expression, Test test) {
  return std::ranges::any_of(expression.columns,
                             [&](const Field& field) { return any_part(field.type, test); });
}

[[noreturn]] void refuse(const query::Expression& expression, std::string_view cause, std::string next_step) {
  throw Error(ErrorKind::usage, fmt::format("'{}' {}", expression.sql, cause), std::move(next_step));
}

void check_types(const query::Expression& expression, const Type& from, const Type& to);

/// DuckDB matches fields by name, drops the extra ones and makes the missing ones null.
void check_fields(const query::Expression& expression, const Type& from, const Type& to) {
  const auto lower_name = [](const Field& field) { return lowercase(field.name); };
  const bool is_unnamed =
      from.fields.front().name == "v1" && !std::ranges::contains(to.fields, "v1", lower_name);
  for (std::size_t i = 0; i < to.fields.size(); ++i) {
    const auto given = is_unnamed && from.fields.size() == to.fields.size()
                           ? from.fields.begin() + static_cast<std::ptrdiff_t>(i)
                           : std::ranges::find(from.fields, lower_name(to.fields[i]), lower_name);
    if (given == from.fields.end() || from.fields.size() != to.fields.size()) {
      refuse(expression, "does not have the fields of " + to_string(to),
             "Give every field, or assign one as column.field.");
    }
    check_types(expression, given->type, to.fields[i].type);
  }
}

void check_types(const query::Expression& expression, const Type& from, const Type& to) {
  constexpr int digits_of_a_double = 15;
  const bool is_real = from.kind == TypeKind::float32 || from.kind == TypeKind::float64;
  if (is_real && to.kind == TypeKind::decimal && to.precision > digits_of_a_double) {
    refuse(expression,
           fmt::format("is computed in floating point, which has fewer digits than {}", to_string(to)),
           "DuckDB divides decimals so. Multiply instead, or CAST the result to DECIMAL to accept the loss.");
  }
  if (is_in_nanoseconds(to) && from.is_timestamp() && !is_in_nanoseconds(from) &&
      uses(expression, is_in_nanoseconds)) {
    refuse(expression, "is computed in microseconds", "CAST the result to TIMESTAMP_NS to accept the loss.");
  }
  if (to.kind == TypeKind::variant &&
      uses(expression, [](const Type& type) { return type.kind == TypeKind::variant; })) {
    refuse(expression, "would take a variant through JSON, which has no dates, decimals or binary",
           "Assign a whole variant column, or JSON text.");
  }
  if (from.kind != to.kind || !to.is_nested()) return;
  if (to.kind == TypeKind::structure) return check_fields(expression, from, to);
  for (std::size_t i = 0; i < to.fields.size(); ++i)
    check_types(expression, from.fields[i].type, to.fields[i].type);
}

bool is_valid(const Type& type, const Value& value) {
  if (const auto* bytes = std::get_if<std::string>(&value))
    return bytes->size() >= 5 && ((*bytes)[0] & 0xfe) == 0;
  const std::int64_t number = std::get<std::int64_t>(value);
  if (type.kind == TypeKind::time) return number < seconds_per_day * micros_per_second;
  const std::int64_t infinity = type.kind == TypeKind::date ? INT32_MAX : INT64_MAX;
  return number != infinity && number != -infinity;
}

}  // namespace

void check_assignable(const query::Expression& expression) {
  check_types(expression, expression.own_type, expression.type);
}

void check_values(const Type& type, const arrow::Array& values) {
  if (type.is_nested()) {
    const std::vector<rows::ArrayPtr> children =
        type.kind == TypeKind::structure
            ? rows::checked(static_cast<const arrow::StructArray&>(values).Flatten())
            : rows::repeated_children(values);
    for (std::size_t i = 0; i < children.size(); ++i) check_values(type.fields[i].type, *children[i]);
  }
  const bool is_spatial = type.kind == TypeKind::geometry || type.kind == TypeKind::geography;
  if (!is_spatial && !type.is_timestamp() && type.kind != TypeKind::date && type.kind != TypeKind::time)
    return;
  for (std::int64_t row = 0; row < values.length(); ++row) {
    if (values.IsNull(row) || is_valid(type, rows::value_at(values, row))) continue;
    throw Error(ErrorKind::invalid, fmt::format("a new value is not a valid {}", to_string(type)),
                is_spatial ? "Give it as WKB, such as X'0101000000…'."
                           : "Iceberg has no infinite dates, and no 24:00.");
  }
}

}  // namespace icekeel::edit
