#include "input/values/inference.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace icekeel::input {
namespace {

/// The file-wide verdict applies only if every column that has a verdict agrees.
std::optional<std::size_t> settle(const ReadingVotes& column, const ReadingVotes& file) {
  if (column.verdict()) return column.verdict();
  return file.only[0] > 0 && file.only[1] > 0 ? std::nullopt : file.verdict();
}

bool is_consistent(const ReadingVotes& evidence) {
  return evidence.only[0] == 0 || evidence.only[1] == 0;
}

bool holds_numbers(const TypeInference& column) {
  return column.numbers > 0 && column.texts + column.booleans + column.dates + column.codes == 0 &&
         column.grouped_by_spaces < column.numbers && column.currencies.size() <= 1 &&
         is_consistent(column.marks);
}

void take_value_format(TypeInference& column, const ReadingVotes& file_marks, std::size_t usual_mark,
                       const InputOptions& options) {
  for (auto* parts : {&column.members, &column.elements}) {
    for (TypeInference& part : *parts) take_value_format(part, file_marks, usual_mark, options);
  }
  const auto mark = options.decimal_mark ? std::optional<std::size_t>(*options.decimal_mark == ',' ? 1 : 0)
                                         : settle(column.marks, file_marks);
  NumberShape shape = column.shapes[mark.value_or(usual_mark)];
  // An ambiguous column gets a fractional type, so that the reader asks the user for the decimal mark.
  if (!mark && column.marks.ambiguous > 0) shape.has_fractions = true;
  column.shapes = {shape, shape};
  if (!is_consistent(std::exchange(column.marks, {}))) ++column.texts;
  if (!is_consistent(std::exchange(column.orders, {}))) ++column.texts;
}

Type number_type(const NumberShape& shape) {
  constexpr int max_digits = 38;
  if (shape.has_significant_zeros()) return {.kind = TypeKind::string};
  if (!shape.has_fractions && !shape.passes_64_bits) return {.kind = TypeKind::int64};
  if (shape.has_fractions && !shape.passes_double) return {.kind = TypeKind::float64};
  if (shape.has_exponents || shape.whole_digits + shape.scale > max_digits) return {.kind = TypeKind::string};
  return {.kind = TypeKind::decimal, .precision = max_digits, .scale = shape.scale};
}

Type infer_type(const TypeInference& column, const InputOptions& options) {
  const std::int64_t scalars = column.scalars();
  const auto field_of = [&](const TypeInference& part, const std::string& name) {
    return Field{.name = name, .type = infer_type(part, options)};
  };
  if (scalars + column.objects + column.arrays == 0) return {.kind = TypeKind::unknown};
  if (scalars + column.objects == 0)
    return {.kind = TypeKind::list, .fields = {field_of(column.elements.at(0), "element")}};
  if (scalars + column.arrays == 0 && column.is_map) {
    const Field key{.name = "key", .type = {.kind = TypeKind::string}, .required = true};
    return {.kind = TypeKind::map, .fields = {key, field_of(column.members.at(0), "value")}};
  }
  if (scalars + column.arrays == 0)
    return {.kind = TypeKind::structure, .fields = infer_columns(column, options)};
  if (column.objects + column.arrays > 0) return {.kind = TypeKind::string};
  if (column.booleans == scalars) return {.kind = TypeKind::boolean};
  if (column.dates == scalars) {
    const bool has_zone = column.has_zones || !options.time_zone.empty();
    return {.kind = !column.has_times ? TypeKind::date
                    : has_zone        ? TypeKind::timestamptz
                                      : TypeKind::timestamp};
  }
  return holds_numbers(column) ? number_type(column.shapes[0]) : Type{.kind = TypeKind::string};
}

/// Calls `visit` for each primitive column that has been seen.
void pair_up(const TypeInference& seen, const Field& field,
             const std::function<void(const TypeInference&, const Field&)>& visit) {
  if (!field.type.is_nested()) return visit(seen, field);
  for (const TypeInference& part : field.type.kind == TypeKind::list ? seen.elements : seen.members) {
    const auto place = field.type.kind == TypeKind::structure ? find_named(field.type.fields, part.name)
                                                              : field.type.fields.size() - 1;
    if (place) pair_up(part, field.type.fields[*place], visit);
  }
}

}  // namespace

TypeInference with_value_format_settled(TypeInference record, bool expects_commas,
                                        const InputOptions& options) {
  ReadingVotes marks;
  for (const TypeInference& column : record.members) {
    if (holds_numbers(column)) marks.add(column.marks);
  }
  take_value_format(record, marks, expects_commas ? 1 : 0, options);
  return record;
}

std::vector<Field> infer_columns(const TypeInference& record, const InputOptions& options) {
  std::vector<Field> fields;
  for (const TypeInference& column : record.members)
    fields.push_back({.name = column.name, .type = infer_type(column, options)});
  return fields;
}

void check_digits_are_kept(const TypeInference& record, const std::vector<Field>& columns) {
  const Field whole{.type = {.kind = TypeKind::structure, .fields = columns}};
  pair_up(record, whole, [](const TypeInference& column, const Field& field) {
    if (column.known != nullptr || field.type.kind != TypeKind::float64 || !column.shapes[0].passes_double)
      return;
    throw Error(ErrorKind::invalid,
                fmt::format("the column '{}' has doubles, and numbers that a double would round", field.name),
                "Give it a type with --schema, or add it with `icekeel alter`.");
  });
}

void check_has_no_totals(const TypeInference& record) {
  for (const TypeInference& column : record.members) {
    const std::int64_t outer_texts = (column.starts_with_text ? 1 : 0) + (column.ends_with_text ? 1 : 0);
    const std::int64_t typed = column.scalars() - column.texts - column.codes;
    if (record.members.size() == 1 || outer_texts == 0 || column.texts > outer_texts ||
        typed <= column.texts || (record.known != nullptr && find_named(record.known->fields, column.name)))
      continue;
    throw Error(
        ErrorKind::invalid,
        fmt::format("the column '{}' has text only in its {} row, which may hold {}", column.name,
                    column.ends_with_text ? "last" : "first", column.ends_with_text ? "totals" : "units"),
        fmt::format("Take that row out; or give the column a type, as with --schema {}.",
                    shell_quote(fmt::format("`{}` string", column.name))));
  }
}

ValueFormats find_value_formats(const TypeInference& record, const std::vector<Field>& fields,
                                bool expects_commas) {
  const Field whole{.type = {.kind = TypeKind::structure, .fields = fields}};
  const auto is_typed = [](const Field& field) { return field.type.kind < TypeKind::string; };
  TypeInference file{.null_words = null_word_bit("NULL") | null_word_bit("\\N")};
  pair_up(record, whole, [&](const TypeInference& column, const Field& field) {
    if (!is_typed(field)) return;
    file.marks.add(column.marks);
    file.orders.add(column.orders);
    file.null_words |= column.null_words;
  });
  ValueFormats value_formats;
  for (const Column& column : all_columns({.fields = fields}))
    value_formats.columns[column.field->id] = {.expects_commas = expects_commas,
                                               .ambiguous_nulls = file.null_words};
  pair_up(record, whole, [&](const TypeInference& column, const Field& field) {
    if (!is_typed(field)) return;
    ValueFormat& value_format = value_formats.columns[field.id];
    value_format.decimal_mark =
        settle(column.marks, file.marks).transform([](std::size_t way) { return way == 0 ? '.' : ','; });
    value_format.date_order = settle(column.orders, file.orders).transform([](std::size_t way) {
      return static_cast<DateOrder>(way);
    });
    if (!column.currencies.empty()) value_format.currency = *column.currencies.begin();
    value_formats.is_ambiguous = value_formats.is_ambiguous ||
                                 (column.marks.ambiguous > 0 && !column.marks.verdict()) ||
                                 (column.orders.ambiguous > 0 && !column.orders.verdict());
  });
  return value_formats;
}

}  // namespace icekeel::input
