#include "rows/matching.h"

#include <algorithm>

#include "format/metadata_columns.h"
#include "rows/values.h"
#include "rows/visit_values.h"

namespace icekeel::rows {
namespace {

template <typename Plain>
std::weak_ordering order(const Plain& a, const Plain& b) {
  if constexpr (std::is_same_v<Plain, double>) {
    return sql_order(a, b);
  } else {
    return a <=> b;
  }
}

template <typename Plain>
std::vector<Plain> plain_values(const Predicate& test) {
  using Held = std::conditional_t<std::is_same_v<Plain, std::string_view>, std::string, Plain>;
  std::vector<Plain> values;
  for (const Value& value : test.values) values.push_back(std::get<Held>(value));
  return values;
}

template <typename Get>
void keep_passing(const Predicate& test, Get get, RowMask& mask) {
  using Plain = decltype(get(0));
  const std::vector<Plain> values = plain_values<Plain>(test);
  const auto keep = [&](auto passes) {
    for (std::size_t row = 0; row < mask.size(); ++row) {
      if (mask[row] != 0 && !passes(get(static_cast<std::int64_t>(row)))) mask[row] = 0;
    }
  };
  if (test.test == Test::in || test.test == Test::not_in) {
    const auto before = [](const Plain& a, const Plain& b) { return order(a, b) < 0; };
    return keep([&](Plain value) {
      return std::binary_search(values.begin(), values.end(), value, before) == (test.test == Test::in);
    });
  }
  const Plain constant = values.at(0);
  if (test.test == Test::starts_with || test.test == Test::not_starts_with) {
    if constexpr (std::is_same_v<Plain, std::string_view>) {
      return keep(
          [&](Plain value) { return value.starts_with(constant) == (test.test == Test::starts_with); });
    }
    fail_invalid("only text can start with something");
  }
  const bool if_less = test.test == Test::less || test.test == Test::less_equal;
  const bool if_equal = test.test == Test::less_equal || test.test == Test::greater_equal;
  keep([&](Plain value) {
    const std::weak_ordering result = order(value, constant);
    return result == 0 ? if_equal : (result < 0) == if_less;
  });
}

void keep_by_column(const Predicate& test, const arrow::Array& column, RowMask& mask) {
  const bool wants_null = test.test == Test::is_null;
  if (wants_null || column.null_count() != 0) {
    for (std::int64_t row = 0; row < column.length(); ++row) {
      if (column.IsNull(row) != wants_null) mask[row] = 0;
    }
  }
  if (wants_null || test.test == Test::not_null || column.type_id() == arrow::Type::NA) return;
  visit_values(column, [&](auto get) { keep_passing(test, get, mask); });
}

void keep_by_sql(const Predicate& term, const std::vector<Field>& fields, const Batch& batch,
                 const SqlEvaluator& evaluate_sql, RowMask& mask) {
  const std::vector<std::int32_t> rows = kept_rows(mask);
  if (rows.empty()) return;
  Batch columns{.rows = batch.rows};
  for (const Field& field : term.sql_columns)
    columns.columns.push_back(field_values(fields, batch, field.id));
  const ArrayPtr answers = evaluate_sql(term, rows.size() == mask.size() ? columns : take(columns, rows));
  for (std::int64_t i = 0; i < std::ssize(rows); ++i)
    mask[rows[i]] = value_at(*answers, i) == Value(term.sql_must_be) ? 1 : 0;
}

}  // namespace

std::vector<Field> fields_to_test(const Predicate& predicate, const std::vector<Field>& all) {
  std::vector<Field> fields;
  const auto add_whole = [&](const Field& field) {
    if (!std::ranges::contains(fields, field.id, &Field::id)) fields.push_back(field);
  };
  // Whole columns come first, so that they are found before any narrowed copy.
  for_each_test(predicate,
                [&](const Predicate& test) { std::ranges::for_each(test.sql_columns, add_whole); });
  for_each_test(predicate, [&](const Predicate& test) {
    if (!test.tests_column() || path_to_field(fields, test.field_id)) return;
    auto field = path_to_field(all, test.field_id);
    if (!field) fail_invalid("the filter names field {}, which the schema lacks", test.field_id);
    fields.push_back(*std::move(field));
  });
  return fields;
}

void keep_matching(const Predicate& predicate, const std::vector<Field>& fields, const Batch& batch,
                   const SqlEvaluator& evaluate_sql, RowMask& mask) {
  switch (predicate.test) {
    case Test::always: return;
    case Test::never: std::ranges::fill(mask, 0); return;
    case Test::opaque: return keep_by_sql(predicate, fields, batch, evaluate_sql, mask);
    case Test::all_of:
      for (const Predicate& term : predicate.terms) keep_matching(term, fields, batch, evaluate_sql, mask);
      return;
    case Test::any_of: {
      RowMask undecided = mask;
      for (const Predicate& term : predicate.terms) {
        RowMask passed = undecided;
        keep_matching(term, fields, batch, evaluate_sql, passed);
        for (std::size_t row = 0; row < mask.size(); ++row) undecided[row] ^= passed[row];
      }
      for (std::size_t row = 0; row < mask.size(); ++row) mask[row] ^= undecided[row];
      return;
    }
    default: keep_by_column(predicate, *field_values(fields, batch, predicate.field_id), mask);
  }
}

std::vector<std::int32_t> kept_rows(const RowMask& mask) {
  std::vector<std::int32_t> rows(mask.size() + 1);
  std::size_t count = 0;
  for (std::size_t row = 0; row < mask.size(); ++row) {
    rows[count] = static_cast<std::int32_t>(row);
    count += mask[row];
  }
  rows.resize(count);
  return rows;
}

}  // namespace icekeel::rows
